"""Findings, series and words. The conditions are those that the daemon writes in pkg/tuned/status.go."""

import pytest

from kube_headroom.demo.machines import OPENSHIFT
from kube_headroom.demo.objects import node_object
from kube_headroom.demo.openshift import (
    MACHINE_CONFIG_ROLE,
    ROLE,
    default_tuned,
    machine_config_pool,
    profile_object,
    tuned_object,
)
from kube_headroom.report.tuning import tuning_lines
from support.saved_objects import check_objects

WORKERS = [{"label": f"{ROLE}worker"}]
BY_POOL = {"machineConfigLabels": {MACHINE_CONFIG_ROLE: "worker"}}
DEFERRED = {"applied": ("False", "Deferred"), "degraded": ("True", "TunedDeferredUpdate")}
UNKNOWN = {"applied": ("Unknown", ""), "degraded": ("Unknown", "")}


def entry(name, priority, **conditions):
    return tuned_object(name, {"profile": name, "priority": priority, **conditions})


def check(*objects, state=None):
    default = default_tuned()
    default["spec"] |= {"managementState": state} if state else {}
    return check_objects(node_object("n", OPENSHIFT, ""), default, machine_config_pool("worker"), *objects)


def raised(checked):
    return {each.check.removeprefix("tuned_"): each.severity for each in checked.found("tuned")}


def test_stock_openshift_raises_nothing():
    checked = check(profile_object("n", "openshift-node"), tuned_object("rendered", defines=["openshift"]))
    assert raised(checked) == {}
    assert [line for line in checked.series.text.splitlines() if line.startswith("headroom_node_tuned")] == [
        'headroom_node_tuned_profile_info{node="n",expected="openshift-node",applied="openshift-node"} 1',
        'headroom_node_tuned_condition{node="n",condition="Applied",reason="AsExpected"} 1',
        'headroom_node_tuned_condition{node="n",condition="Degraded",reason="AsExpected"} 0',
    ]


@pytest.mark.parametrize(
    ("chosen", "status", "findings"),
    [
        ("fast", {}, {}),
        ("fast", {"degraded": ("False", "TunedWarning")}, {}),
        ("fast", {"active": "", **UNKNOWN}, {}),
        ("fast", {"active": "old"}, {"wrong_profile": "warning"}),
        ("old", {}, {"wrong_profile": "warning"}),
        ("fast", {"degraded": ("True", "TunedError")}, {"degraded": "warning"}),
        ("fast", {"degraded": ("True", "TunedSysctlOverride")}, {"degraded": "warning"}),
        ("fast", {"applied": ("False", "Failed")}, {"degraded": "warning"}),
        ("fast", DEFERRED, {"deferred": "info"}),
        ("fast", {"active": "old", **DEFERRED}, {"deferred": "info"}),
        ("other", {"active": "old", **DEFERRED}, {"deferred": "info", "wrong_profile": "warning"}),
        ("fast", DEFERRED | {"degraded": ("True", "TunedError")}, {"deferred": "info", "degraded": "warning"}),
    ],
)
def test_the_state_of_a_profile(chosen, status, findings):
    assert raised(check(entry("fast", 20, match=WORKERS), profile_object("n", chosen, **status))) == findings


@pytest.mark.parametrize("profiles", [[], [profile_object("n", "openshift-node", active="", **UNKNOWN)]])
def test_a_node_that_has_not_reported_has_no_applied_profile_or_condition(profiles):
    checked = check(*profiles)
    assert checked.series.value("tuned_profile_info", expected="openshift-node", applied="") == 1
    assert (checked.series.select("tuned_condition"), raised(checked)) == ([], {})


def test_an_unknown_expected_profile_is_never_wrong():
    checked = check(entry("es", 10, match=[{"label": "es", "type": "pod"}]), profile_object("n", "es"))
    assert checked.series.value("tuned_profile_info", expected="", applied="es") == 1
    assert raised(checked) == {}


@pytest.mark.parametrize(
    ("chosen", "state", "invalid", "cause"),
    [
        ("fast", None, "", "the node has not applied it"),
        ("old", None, "", "has not updated"),
        ("old", None, "Deprecated pod label matching detected.", "has not updated"),
        ("old", None, 'Duplicate TuneD profile "fast" with conflicting content detected.', "two definitions"),
        ("old", "Unmanaged", "", "is unmanaged"),
    ],
)
def test_a_wrong_profile_names_its_cause(chosen, state, invalid, cause):
    fast = entry("fast", 20, match=WORKERS)
    fast["status"] = {"conditions": [{"type": "Valid", "status": str(not invalid), "message": invalid}]}
    [finding] = check(fast, profile_object("n", chosen, active="old"), state=state).found("tuned_wrong_profile")
    assert finding.message == "TuneD profile old is active, but the rules select fast (Tuned fast, priority 20)."
    assert cause in finding.fix


@pytest.mark.parametrize(("state", "unmanaged"), [("Managed", 0), ("Force", 0), ("Unmanaged", 1), ("Removed", 1)])
def test_management_state(state, unmanaged):
    series = check(state=state).series
    assert len(series.select("cluster_finding", check="tuned_unmanaged", object="Tuned/default")) == unmanaged
    assert bool(series.select("tuned_profile_info")) == (state != "Removed")


def test_management_state_counts_only_on_the_default_object():
    other = tuned_object("other")
    other["spec"]["managementState"] = "Unmanaged"
    assert raised(check(other)) == {}


def test_a_tie_needs_two_profiles_that_both_apply():
    first = entry("a", 20, match=WORKERS)
    [tie] = check(first, entry("b", 20, **BY_POOL)).found("tuned")
    assert (tie.check, tie.severity) == ("tuned_tie", "warning")
    assert tie.message.startswith("a (Tuned a, priority 20) wins over b (Tuned b, priority 20)")
    assert raised(check(first, entry("b", 20, match=[{"label": "gpu"}]))) == {}
    assert raised(check(first, tuned_object("b", {"profile": "a", "priority": 20, **BY_POOL}))) == {}


@pytest.mark.parametrize(
    ("objects", "never"),
    [
        ([entry("late", 50, match=WORKERS)], {"Tuned/late"}),
        ([entry("late", 40, match=[{"label": "gpu"}])], {"Tuned/late"}),
        ([entry("before-default", 40, match=[{"label": "gpu"}])], set()),
        ([entry("all", 10), entry("gpu", 20, match=[{"label": "gpu"}])], {"Tuned/gpu"}),
        ([entry("all", 10, match=[], **BY_POOL), entry("gpu", 20, match=[{"label": "gpu"}])], {"Tuned/gpu"}),
        ([entry("a", 10, match=WORKERS), entry("b", 20, match=WORKERS)], {"Tuned/b"}),
        ([entry("a", 10, **BY_POOL), entry("b", 20, **BY_POOL)], {"Tuned/b"}),
        ([entry("a", 10, **BY_POOL), entry("b", 20, match=WORKERS)], set()),
        ([entry("a", 10, machineConfigLabels={}), entry("b", 20, match=WORKERS)], set()),
        ([entry("replaces-the-defaults", 10)], set()),
        ([entry("patch", 19, **BY_POOL), entry("openshift-node-performance-du", 20, **BY_POOL)], set()),
        ([tuned_object("same", {"profile": "openshift-node", "priority": 50})], set()),
    ],
)
def test_entries_that_can_never_win(objects, never):
    assert check(*objects).series.labels("cluster_finding", "object", check="tuned_never_wins") == never


def test_an_entry_hides_others_only_in_its_own_node_pool():
    objects = [entry("a1", 10, **BY_POOL), entry("a2", 20, match=WORKERS), entry("b1", 20, match=WORKERS)]
    for each in objects:
        each["metadata"]["labels"] = {"hypershift.openshift.io/nodePoolName": each["metadata"]["name"][0]}
    assert [each.subject for each in check(*objects).found("tuned_never_wins")] == ["Tuned/a2"]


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
