"""After the kubelet's pkg/kubelet/lifecycle and pkg/kubelet/preemption. The lab tries the same on a real one."""

import pytest

from kube_headroom.kubelet.admission import ended_by_restart
from kube_headroom.units.resources import MI
from support.pods import running_pod as pod

CRITICAL = 2_000_000_000
ROOM = {"pods": 4, "cpu": 1000, "memory": 1000 * MI, "ephemeral-storage": 1000 * MI}


@pytest.mark.parametrize(
    ("pods", "ended"),
    [
        pytest.param([pod("a", memory="600Mi"), pod("b", made=1, memory="400Mi")], {}, id="an exact fit"),
        pytest.param(
            [
                pod("new", made=1, memory="600Mi", priority=1000),
                pod("old", memory="600Mi"),
                pod("z", made=2, memory="9Mi"),
            ],
            {"new": "OutOfmemory"},
            id="age decides, and a later pod may still fit",
        ),
        pytest.param(
            [pod("waited", started=9, cpu="600m"), pod("prompt", made=1, cpu="600m", memory="2Gi")],
            {"prompt": "OutOfcpu"},
            id="by when it was made, and for the first resource that is short",
        ),
        pytest.param([pod(str(n), made=n) for n in range(5)], {"4": "OutOfpods"}, id="the pod limit"),
        pytest.param([pod("a", ephemeral_storage="2Gi")], {"a": "OutOfephemeral-storage"}, id="storage"),
        pytest.param(
            [pod("app", memory="600Mi"), pod("etcd", made=5, memory="600Mi", static=True)],
            {"app": "OutOfmemory"},
            id="static pods come first",
        ),
        pytest.param(
            [
                pod("large", memory="500Mi"),
                pod("enough", memory="300Mi"),
                pod("small", memory="100Mi"),
                pod("dns", made=1, memory="300Mi", priority=CRITICAL),
            ],
            {"enough": "Preempting"},
            id="a critical pod preempts the smallest that is enough",
        ),
        pytest.param(
            [
                pod("guaranteed", memory="400Mi", cpu="100m", guaranteed=True),
                pod("one", memory="300Mi"),
                pod("two", memory="300Mi"),
                pod("dns", made=1, memory="400Mi", priority=CRITICAL),
            ],
            {"one": "Preempting", "two": "Preempting"},
            id="two burstable pods rather than a guaranteed one",
        ),
        pytest.param(
            [pod("app", memory="100Mi"), pod("dns", made=1, memory="2Gi", priority=CRITICAL)],
            {"dns": "UnexpectedAdmissionError"},
            id="nothing is preempted in vain",
        ),
    ],
)
def test_who_a_restarted_kubelet_ends(pods, ended):
    assert {each.pod.name: each.reason for each in ended_by_restart(pods, ROOM, (1, 34))} == ended
