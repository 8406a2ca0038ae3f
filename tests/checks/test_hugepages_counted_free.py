import pytest

from support.nodes import (
    assess,
    finding,
    kubelet,
    make_node,
)


@pytest.mark.parametrize(
    ("traits", "running", "expected"),
    [
        ({}, kubelet(), "warning"),
        ({}, None, "info"),
        ({"kubeadm": True}, kubelet(), "info"),
        ({}, kubelet(evictionHard={"memory.available": "4200Mi"}), None),
        ({"version": "v1.37.0"}, kubelet(), None),
        ({"version": "v1.37.0"}, kubelet(featureGates={"HugepageAwareEviction": False}), "warning"),
    ],
)
def test_hugepages_counted_free(traits, running, expected):
    """https://github.com/kubernetes/kubernetes/issues/137984"""
    node = make_node(hugepages={"hugepages-1Gi": "3Gi", "hugepages-2Mi": "1Gi"}, **traits)
    found = finding(assess(node, settings=running), "hugepages_counted_free")
    assert (found and found.severity) == expected
    assert not found or "counts 4Gi of hugepages" in found.message
