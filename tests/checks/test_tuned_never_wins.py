import pytest

from kube_headroom.demo.openshift import (
    tuned_object,
)
from support.tuning import BY_POOL, WORKERS, check, entry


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
