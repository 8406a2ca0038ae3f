"""The sums over nodes, and the number that ranks them."""

from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from kube_headroom.assessment.cluster import urgency
from kube_headroom.assessment.incidents.recent import NodeIncidents
from kube_headroom.assessment.outlook.outlook import Outlook
from kube_headroom.assessment.state import State
from kube_headroom.history.incidents import Kind
from kube_headroom.metrics.totals import Totals
from support.nodes import GKE, assess, kubelet, make_node, summary
from support.series import Series

GI = 2**30


def node(name, used=None, pool="main", held=("100m", "1Gi"), **traits):
    """16 GiB, of which 15 are allocatable. The system uses 1 GiB beside the pods' `used` GiB."""
    built = make_node(held=held, name=name, labels={"cloud.google.com/gke-nodepool": pool}, **traits)
    if used is None:
        return assess(built)
    pods = {"name": "pods", "memory": {"workingSetBytes": used * GI}, "cpu": {"usageNanoCores": 250_000_000}}
    memory = {"workingSetBytes": (used + 1) * GI, "availableBytes": (15 - used) * GI, "usageBytes": (used + 3) * GI}
    settings = kubelet(evictionHard={"memory.available": "1Gi"})
    return assess(built, stats=summary(memory=memory, systemContainers=[pods]), settings=settings)


def served(totals, name, *labels):
    samples = [each for each in Series(totals.render().decode()).samples if each.name == f"headroom_{name}"]
    assert all((each.labels["shard"], each.labels["shards"]) == ("1", "3") for each in samples)
    return {tuple(each.labels[label] for label in labels): each.value for each in samples}


def totals_of(*assessments):
    totals = Totals(1, 3)
    for each in assessments:
        totals.put(each)
    return totals


def test_each_measure_covers_the_nodes_where_it_is_known():
    virtual = assess(make_node(name="virtual", **GKE, also={"type": "virtual-kubelet"}))
    totals = totals_of(node("a", 2), node("b", 11, type="large"), node("silent", pool="other"), virtual)
    assert served(totals, "shard_amount", "measure", "resource") == {
        ("allocatable", "memory"): 45 * GI,
        ("allocatable", "cpu"): 11.7,
        ("allocatable", "pods"): 330,
        ("schedulable", "memory"): 0,  # none of them says that it is Ready
        ("schedulable", "cpu"): 0,
        ("measured_allocatable", "memory"): 30 * GI,
        ("measured_allocatable", "cpu"): 7.8,
        ("pods_use", "memory"): 13 * GI,
        ("pods_use", "cpu"): 0.5,
        ("node_use", "memory"): 15 * GI,
        ("cache", "memory"): 4 * GI,
    }
    assert served(totals, "shard_highest_used_ratio", "resource") == {("memory",): 12 / 15}
    assert served(totals, "pool_nodes", "pool", "instance_type") == {
        ("main", ""): 1,
        ("main", "large"): 1,
        ("other", ""): 1,
    }
    by_pool = served(totals, "pool_amount", "pool", "measure", "resource")
    assert by_pool["main", "pods_use", "memory"] == 13 * GI
    assert {measure for pool, measure, _ in by_pool if pool == "other"} == {"allocatable"}


def test_cordoned_and_dead_nodes_offer_no_room():
    def with_memory(name, gibibytes, **changes):
        built = structs.replace(make_node(name=name), ready=True)
        return assess(structs.replace(built, allocatable=built.allocatable | {"memory": gibibytes * GI}, **changes))

    totals = totals_of(
        with_memory("small", 4),
        with_memory("large", 8),
        with_memory("cordoned", 12, unschedulable=True),
        with_memory("dead", 14, ready=False),
    )
    assert served(totals, "shard_amount", "measure", "resource")["schedulable", "memory"] == 12 * GI
    assert served(totals, "shard_largest_schedulable", "resource")["memory",] == 8 * GI
    totals.put(with_memory("large", 8, unschedulable=True))
    totals.put(with_memory("small", 4, ready=False))
    assert served(totals, "shard_amount", "measure", "resource")["schedulable", "memory"] == 0
    assert served(totals, "shard_largest_schedulable", "resource")["memory",] == 0


def test_the_range_held_back_is_that_of_one_instance_type():
    totals = totals_of(
        node("a", type="m5"), node("b", type="m5", held=("80m", "3Gi")), node("c", type="m6", held=("1", "5Gi"))
    )
    assert served(totals, "pool_held_back_range", "instance_type", "resource", "bound") == {
        ("m5", "memory", "min"): GI,
        ("m5", "memory", "max"): 3 * GI,
        ("m5", "cpu", "min"): 0.08,
        ("m5", "cpu", "max"): 0.1,
        ("m6", "memory", "min"): 5 * GI,
        ("m6", "memory", "max"): 5 * GI,
        ("m6", "cpu", "min"): 1,
        ("m6", "cpu", "max"): 1,
    }


def test_a_pool_is_as_far_above_its_reserve_as_its_worst_measured_node():
    """Of what a node holds back, 1 GiB is its eviction threshold, which is no reserve."""
    totals = totals_of(
        node("bare", 2),
        node("covered", 2, held=("100m", "4Gi")),
        node("roomy", 2, pool="roomy", held=("100m", "4Gi")),
        node("silent", pool="unknown"),
    )
    assert served(totals, "pool_system_above_reserve_bytes", "pool") == {("main",): GI, ("roomy",): -2 * GI}


def test_a_node_counts_once_and_not_after_it_has_left():
    totals = totals_of(node("a", 2), node("a", 3, pool="moved"), node("b", 5))
    totals.remove("b")
    assert served(totals, "pool_held_back", "pool", "resource")["moved", "memory"] == GI
    assert served(totals, "pool_nodes", "pool") == {("moved",): 1}
    totals.remove("a")
    assert served(totals, "shard_amount") == {}
    assert served(totals, "shards") == {(): 3}


def test_the_count_of_incidents_never_falls():
    def evicted(name, count):
        counts = None if count is None else {(Kind.EVICTION, "memory"): count}
        return structs.replace(node(name), incidents=NodeIncidents(counts=counts))

    totals = totals_of(evicted("a", 0), evicted("a", 2), evicted("a", None), evicted("a", 3), evicted("b", 4))
    totals.remove("b")
    counted = served(totals, "shard_incidents_total", "kind", "cause")
    assert {key: count for key, count in counted.items() if count} == {("eviction", "memory"): 7}


OUTLOOKS = st.builds(
    Outlook,
    resource=st.sampled_from(["memory", "disk"]),
    signal=st.just(""),
    mode=st.just("hard"),
    source=st.just("kubelet"),
    threshold=st.just(10),
    available=st.integers(0, 100),
    capacity=st.just(100),
    limits_fit=st.booleans(),
    stalling=st.booleans(),
    time_left=st.none() | st.integers(0, 7200),
)
NODES = st.tuples(st.sampled_from(State), OUTLOOKS)


@given(NODES, NODES)
def test_urgency_keeps_the_order_of_the_assessment(one, other):
    def order(pair):
        state, outlook = pair
        return list(State).index(state), outlook.urgency[:1] if outlook.met else outlook.urgency[:3]

    def value(pair):
        return urgency(structs.replace(node("a"), state=pair[0], nearest=pair[1]))

    worse, better = sorted([one, other], key=order)
    assert value(worse) >= value(better) or order(worse) == order(better)
    assert list(State)[6 - int(value(one))] == one[0]
