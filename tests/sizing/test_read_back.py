"""The exporter's own series go into a real Prometheus, and `plan` reads what `advise` makes of them."""

import json
import time

import pytest

from kube_headroom.audit import audit_once
from kube_headroom.metrics.exposition import render_audit
from kube_headroom.policy.forms.writing import FORMATS
from support.command import command
from support.gate import save_node
from support.nodes import BUILT_IN
from support.prometheus import Prometheus, backfill
from support.saved_objects import read_paths

pytestmark = pytest.mark.programs

# The first pool needs 3750Mi for its system, which its requests leave no room for. The last must not hide that.
POOLS = {"full": {"requested": 14000, "system_use": 3000}, "roomy": {"requested": 4000, "system_use": 1200}}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    nodes, folder = tmp_path_factory.mktemp("nodes"), tmp_path_factory.mktemp("prometheus")
    for pool, use in POOLS.items():
        save_node(nodes, pool, {"karpenter.sh/nodepool": pool}, **use)
    scrape = render_audit(audit_once(read_paths([nodes]), BUILT_IN)).decode().splitlines()
    now, samples = int(time.time()), [line for line in scrape if line.startswith("headroom_node_")]
    backfill(folder, [f"{line} {now - 60 * ago}\n" for line in samples for ago in range(60, -1, -1)])
    with Prometheus(folder) as server:
        yield server.url, nodes


@pytest.mark.parametrize("form", FORMATS)
def test_plan_gives_each_pool_the_verdict_that_advise_gave(cluster, tmp_path, form):
    url, nodes = cluster
    advise = ("advise", nodes, "--prometheus", url, "--window", "1h", "--format", form)
    advised = {pool["pool"]: pool["verdict"] for pool in json.loads(command(*advise, "-o", "json").stdout)["pools"]}
    (file := tmp_path / "advice.yaml").write_text(command(*advise).stdout)
    outcome = command("plan", file, nodes, "-o", "json")
    planned = {pool["pool"]: pool["nodes"][0]["verdict"] for pool in json.loads(outcome.stdout)["pools"]}
    assert planned == advised == {"full": "harmful", "roomy": "harmless"}
    assert outcome.code == 1
    assert command("plan", file, nodes, "-l", "karpenter.sh/nodepool=roomy").code == 0
