"""Expected values follow PodRequests and PodLimits in k8s.io/component-helpers, and GetResourceRequestQuantity."""

import msgspec
import pytest

from kube_headroom.facts.demand import ByResource
from kube_headroom.kubelet.ranking import rank
from kube_headroom.sources.decode.pod import PodObject, to_pod
from kube_headroom.units.resources import GI, MI


def container(name="app", *, sidecar=False, limits=None, **requests):
    spec = {"name": name, "resources": {"requests": requests, "limits": limits}}
    return spec | ({"restartPolicy": "Always"} if sidecar else {})


def pod(*containers, name="pod", status=None, annotations=None, **spec):
    item = {
        "metadata": {"name": name, "uid": name, "annotations": annotations},
        "spec": {"containers": containers, **spec},
        "status": status or {},
    }
    return to_pod(msgspec.convert(item, PodObject))


def test_a_native_sidecar_adds_to_the_app():
    """https://github.com/aptakube/aptakube/issues/452"""
    assert (
        pod(container(cpu="100m"), initContainers=[container("s", sidecar=True, cpu="100m")]).demand.requests.cpu == 200
    )


def test_an_init_container_runs_beside_only_the_sidecars_before_it():
    inits = [
        container("a", sidecar=True, cpu="100m"),
        container("b", cpu="500m"),
        container("c", sidecar=True, cpu="50m"),
    ]
    assert pod(container(cpu="100m"), initContainers=inits).demand.requests.cpu == 600


def test_overhead_adds_to_every_request_but_only_to_limits_that_exist():
    demand = pod(container(limits={"memory": "100Mi"}), overhead={"cpu": "250m", "memory": "20Mi"}).demand
    assert demand.requests == ByResource(250, 20 * MI, 0)
    assert demand.limits == ByResource(0, 120 * MI, 0)
    assert demand.eviction_request == 0


def test_pod_level_resources_replace_only_what_they_name():
    demand = pod(container(cpu="100m", memory="100Mi"), resources={"requests": {"cpu": "1"}}).demand
    assert demand.requests == ByResource(1000, 100 * MI, 0)
    assert (demand.eviction_request, demand.on((1, 33)).eviction_request) == (0, 100 * MI)


def resizing(spec, held, conditions=()):
    resources = {"requests": {"memory": held}, "limits": {"memory": held}}
    status = {"name": "app", "resources": resources, "allocatedResources": {"memory": held}}
    app = container(memory=spec, limits={"memory": spec})
    return pod(app, status={"containerStatuses": [status], "conditions": conditions}).demand


def test_a_resize_holds_the_larger_value_unless_it_is_infeasible():
    assert resizing("100Mi", held="300Mi").requests.memory == resizing("100Mi", held="300Mi").limits.memory == 300 * MI
    assert resizing("900Mi", held="300Mi").requests.memory == 900 * MI
    infeasible = [{"type": "PodResizePending", "reason": "Infeasible"}]
    assert resizing("900Mi", held="300Mi", conditions=infeasible).requests.memory == 300 * MI


def test_eviction_goes_by_what_is_allocated_during_a_resize():
    assert resizing("900Mi", held="300Mi").eviction_request == 300 * MI


@pytest.mark.parametrize(("version", "held"), [((1, 33), 6), ((1, 36), 6), ((1, 37), 4), (None, 4)])
def test_from_1_37_containers_that_trade_memory_hold_the_largest_of_the_totals(version, held):
    statuses = [
        {"name": name, "allocatedResources": {"memory": new}, "resources": container(memory=old)["resources"]}
        for name, old, new in [("a", "1Gi", "3Gi"), ("b", "3Gi", "1Gi")]
    ]
    trading = pod(container("a", memory="3Gi"), container("b", memory="1Gi"), status={"containerStatuses": statuses})
    assert trading.demand.on(version).requests.memory == held * GI
    assert trading.demand.on(version).eviction_request == 4 * GI


def test_memory_has_a_ceiling_only_if_all_that_keeps_running_has_a_limit():
    limited = container(limits={"memory": "100Mi"})
    assert pod(limited, limited, overhead={"memory": "20Mi"}).demand.memory_ceiling == 220 * MI
    assert pod(limited, initContainers=[container("setup")]).demand.memory_ceiling == 100 * MI
    assert pod(limited, initContainers=[container("s", sidecar=True)]).demand.memory_ceiling is None
    assert pod(limited, container("free")).demand.memory_ceiling is None
    assert pod(container(), resources={"limits": {"memory": "1Gi"}}).demand.memory_ceiling == GI


def test_one_storage_limit_bounds_the_whole_pod():
    """As podEphemeralStorageLimitEviction in the kubelet has it."""
    assert pod(container(limits={"ephemeral-storage": "1Gi"}), container("free")).demand.storage_ceiling == GI
    assert pod(container()).demand.storage_ceiling is None


def test_the_storage_request_of_a_sidecar_counts_for_eviction_from_1_34():
    disk = {"ephemeral-storage": "1Gi"}
    demand = pod(container(**disk), initContainers=[container("s", sidecar=True, **disk)]).demand
    assert [demand.on(version).storage_request for version in [(1, 33), (1, 34)]] == [GI, 2 * GI]


def test_fractions_of_a_byte_add_up_before_they_are_rounded():
    assert pod(container("a", memory="1500m"), container("b", memory="1500m")).demand.requests.memory == 3


def order(pods, working_sets, version=(1, 34)):
    return [(each.pod.name, each.pod.critical) for each in rank("memory", pods, working_sets, version)]


def test_before_1_34_the_ranking_takes_a_sidecar_for_an_init_container():
    sidecar = pod(
        container(memory="100Mi"), initContainers=[container("s", sidecar=True, memory="100Mi")], name="sidecar"
    )
    plain = pod(container(memory="100Mi"), name="plain")
    usage = {"sidecar": 190 * MI, "plain": 110 * MI}
    assert order([sidecar, plain], usage, (1, 33))[0][0] == "sidecar"
    assert order([sidecar, plain], usage, (1, 34))[0][0] == "plain"


def test_unlisted_pods_come_first_and_static_and_critical_pods_are_exempt():
    mirror = {"kubernetes.io/config.mirror": "hash", "kubernetes.io/config.hash": "hash"}
    pods = [
        pod(container(), name="critical", priority=2_000_000_000),
        pod(container(), name="static", annotations=mirror),
        pod(container(), name="small"),
        pod(container(), name="unlisted", priority=100),
        pod(container(), name="done", status={"phase": "Succeeded"}),
    ]
    expected = [("unlisted", False), ("static", True), ("small", False), ("critical", True)]
    assert order(pods, {"critical": 900, "hash": 500, "small": 1}) == expected
