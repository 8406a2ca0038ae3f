"""The pool basis."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kube_headroom.assessment.reserve.expectation import Platform
from kube_headroom.assessment.reserve.pools import Pools
from kube_headroom.units.resources import GI, MI
from support.nodes import make_node

PLATFORM = Platform("some", "main")


def peer(name, held=GI, *, memory=16 * GI, disk=100 * GI, disk_held=10 * GI, cpu="4", pods="110", **traits):
    return make_node((cpu, memory, disk, pods), held=("100m", held, disk_held), name=name, **traits)


def pools_of(*nodes):
    pools = Pools()
    for node in nodes:
        pools.put(node, PLATFORM)
    pools.settle()
    return pools


def drifted(*nodes):
    pools = pools_of(*nodes)
    verdicts = {node.name: pools.verdict(node.name) for node in nodes}
    return {name: each.comparison.drifted for name, each in verdicts.items() if each and each.comparison.drifted}


def test_the_odd_one_out_is_judged_by_what_it_holds_back():
    odd = peer("c", GI - 64 * MI, memory=16 * GI - 8 * MI)
    assert drifted(peer("a"), peer("b"), odd) == {"c": {"memory": -64 * MI}}
    assert pools_of(peer("a"), peer("b"), odd).verdict("c").comparison.expected["memory"] == 15 * GI - 8 * MI


@pytest.mark.parametrize("sizes", [(1, 2), (1, 2, 3), (1, 1, 2, 2), (1, 1, 2, 3)])
def test_no_verdict_without_three_nodes_and_a_strict_majority(sizes):
    verdict = pools_of(*(peer(f"n{index}", size * GI) for index, size in enumerate(sizes))).verdict("n0")
    assert verdict is None or "memory" not in verdict.comparison.expected


@pytest.mark.parametrize(
    "difference",
    [
        {"type": "other"},
        {"windows": True},
        {"cpu": "8"},
        {"pods": "58"},
        {"labels": {"node-role.kubernetes.io/control-plane": ""}},
        {"hugepages": {"hugepages-2Mi": "1Gi"}},
        {"memory": 17 * GI},
    ],
    ids=str,
)
def test_a_different_machine_is_no_peer(difference):
    assert pools_of(peer("a"), peer("b"), peer("c"), peer("d", 4 * GI, **difference)).verdict("d") is None


def test_storage_is_compared_only_between_like_disks():
    larger = peer("d", disk=102 * GI, disk_held=30 * GI)
    assert drifted(peer("a"), peer("b"), peer("c", disk_held=15 * GI), larger) == {"c": {"ephemeral-storage": 5 * GI}}


def test_a_fixed_reserve_is_compared_closely_across_sizes():
    peers = [peer(f"n{step}", 3 * GI, memory=15 * GI + step * 150 * MI) for step in range(4)]
    assert drifted(*peers, peer("odd", 3 * GI + 64 * MI, memory=15 * GI + 700 * MI)) == {"odd": {"memory": 64 * MI}}


SAME_SETTINGS = {
    "fixed": lambda size: GI,
    "percentage": lambda size: GI + size * 15 // 100,
    "tiers": lambda size: 2 * GI + (size - 8 * GI) * 6 // 100 // MI * MI,
    "whole GiB": lambda size: (size // GI - 12) * GI,
}


@settings(max_examples=120)
@given(st.lists(st.sampled_from(range(0, 700, 7)), min_size=3, max_size=9), st.sampled_from(list(SAME_SETTINGS)))
def test_the_same_settings_never_drift_on_sizes_that_differ_a_little(extras, kind):
    sizes = [15700 * MI + extra * MI for extra in extras]
    rule = SAME_SETTINGS[kind]
    nodes = [
        peer(f"n{index}", rule(size), memory=size, disk=size + 84 * GI, disk_held=GI + (size + 84 * GI) // 10)
        for index, size in enumerate(sizes)
    ]
    assert drifted(*nodes) == {}
    assert pools_of(*nodes).verdict("n0").comparison.drift.keys() == {"cpu", "memory", "ephemeral-storage"}


def test_only_new_verdicts_are_named():
    pools = pools_of(peer("a"), peer("b"))
    pools.put(peer("odd", 2 * GI), PLATFORM)
    assert pools.settle() == {"a", "b", "odd"}
    before = pools.verdict("a")
    pools.put(peer("c"), PLATFORM)
    assert pools.settle() == {"c", "odd"}  # the odd one's finding counts the majority
    assert pools.verdict("a") == before
    pools.put(peer("c"), PLATFORM)
    assert pools.settle() == set()
    pools.remove("c")
    pools.put(peer("b"), Platform("virtual", virtual=True))
    assert pools.settle() == {"a", "odd"}
    assert [pools.verdict(name) for name in ("a", "b", "c", "odd")] == [None] * 4


@settings(max_examples=60)
@given(st.lists(st.tuples(st.sampled_from("abcde"), st.integers(0, 2), st.integers(0, 3)), max_size=20))
def test_verdicts_do_not_depend_on_history(events):
    pools, present = Pools(), {}
    for name, gib, extra in events:
        if gib:
            present[name] = peer(name, gib * GI + extra * MI, memory=16 * GI + extra * 9 * MI)
            pools.put(present[name], PLATFORM)
        else:
            present.pop(name, None)
            pools.remove(name)
        pools.settle()
    fresh = pools_of(*reversed(present.values()))
    assert [pools.verdict(name) for name in "abcde"] == [fresh.verdict(name) for name in "abcde"]
