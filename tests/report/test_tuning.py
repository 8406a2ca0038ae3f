"""The series and words of node tuning. Each check has its own tests, under checks/."""

import pytest

from kube_headroom.demo.openshift import (
    profile_object,
    tuned_object,
)
from kube_headroom.report.tuning import tuning_lines
from support.tuning import BY_POOL, UNKNOWN, check, entry, raised


def test_stock_openshift_raises_nothing():
    checked = check(profile_object("n", "openshift-node"), tuned_object("rendered", defines=["openshift"]))
    assert raised(checked) == {}
    assert [line for line in checked.series.text.splitlines() if line.startswith("headroom_node_tuned")] == [
        'headroom_node_tuned_profile_info{node="n",expected="openshift-node",applied="openshift-node"} 1',
        'headroom_node_tuned_condition{node="n",condition="Applied",reason="AsExpected"} 1',
        'headroom_node_tuned_condition{node="n",condition="Degraded",reason="AsExpected"} 0',
    ]


@pytest.mark.parametrize("profiles", [[], [profile_object("n", "openshift-node", active="", **UNKNOWN)]])
def test_a_node_that_has_not_reported_has_no_applied_profile_or_condition(profiles):
    checked = check(*profiles)
    assert checked.series.value("tuned_profile_info", expected="openshift-node", applied="") == 1
    assert (checked.series.select("tuned_condition"), raised(checked)) == ([], {})


def test_the_report_says_why_and_keeps_the_clusters_text_as_text():
    profile = profile_object("n", "fast", active="old", degraded=("True", "TunedError"))
    profile["status"]["conditions"][1]["message"] = "no such plugin\n\x1b[2J"
    checked = check(entry("fast", 20, **BY_POOL), tuned_object("cloud", defines=["provider-aws"]), profile)
    assert tuning_lines(checked.nodes["n"].tuning) == [
        "Expected: fast (Tuned fast, priority 20)",
        "  because the node's MachineConfigPool worker selects the entry's machineConfigLabels",
        "Active: old",
        "  Applied=True",
        r"  Degraded=True (TunedError) no such plugin\n\x1b[2J",
        "Provider profile: provider-aws",
    ]
