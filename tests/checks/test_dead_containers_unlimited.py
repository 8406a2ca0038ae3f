import pytest

from kube_headroom.facts.settings import ContainerGCSettings, KubeletFlags
from support.checks import (
    PLAIN,
    severity,
)
from support.nodes import (
    assess,
    finding,
    kubelet,
)


@pytest.mark.parametrize(
    ("per_container", "per_node", "expected"), [(-1, -1, "warning"), (1, -1, None), (-1, 50, None)]
)
def test_dead_containers_unlimited(per_container, per_node, expected):
    flags = KubeletFlags(ContainerGCSettings(per_container, per_node))
    assert severity("dead_containers_unlimited", PLAIN, flags=flags) == expected


def test_container_gc_keys_in_the_configuration_count_for_nothing():
    """https://github.com/kubernetes/kubernetes/issues/127157"""
    result = assess(PLAIN, settings=kubelet(maxPerPodContainerCount=-1, maxContainerCount=-1, minimumGCAge="5m"))
    assert result.reserve.container_gc == (ContainerGCSettings(1, -1, 0), "default")
    assert not finding(result, "dead_containers_unlimited")
