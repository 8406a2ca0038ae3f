import re
from pathlib import Path

from kube_headroom import checks
from kube_headroom.audit import audit_once
from kube_headroom.checks.registry import NAMES
from kube_headroom.facts.cluster import ClusterFacts, NodeFacts
from support.nodes import BUILT_IN, finding, kubelet, make_node, summary


def test_every_check_is_registered_documented_and_tested():
    source = "".join(path.read_text() for path in Path(checks.__file__).parent.glob("*.py"))
    written = set(re.findall(r"^def ([a-z]\w+)\(\w+: \w+\) -> (?:Iterator.)?Finding", source, re.MULTILINE))
    manual = (Path(__file__).parents[2] / "docs/checks.md").read_text()
    assert written == NAMES == set(re.findall(r"^\| `(\w+)` \|", manual, re.MULTILINE))
    assert written <= {path.stem.removeprefix("test_") for path in Path(__file__).parents[1].rglob("test_*.py")}


def test_a_new_summary_keeps_the_findings_on_settings_and_renews_the_rest():
    facts = NodeFacts(make_node(held=("0", "100Mi", "10Gi")), settings=kubelet())
    audit = audit_once(ClusterFacts({"node": facts}), BUILT_IN)
    first = finding(audit.assessments["node"], "nothing_reserved")
    for available, checks_found in ((1, ["nothing_reserved", "eviction_threshold_met"]), (2**30, ["nothing_reserved"])):
        facts.stats = summary(memory={"availableBytes": available, "workingSetBytes": 2**33})
        result = audit.update("node")
        assert [each.check for each in result.findings] == checks_found
        assert result.findings[0] is first
    facts.settings = kubelet(kubeReserved={"memory": "1Gi"})
    assert not finding(audit.update("node"), "nothing_reserved")
