import pytest

from support.checks import (
    KUBEADM,
    PLAIN,
    severity,
)
from support.nodes import (
    GKE,
    kubelet,
    make_node,
)


@pytest.mark.parametrize(
    ("node", "running", "expected"),
    [
        (KUBEADM, None, "info"),
        (PLAIN, kubelet(), "info"),
        (make_node(held=("0", "100Mi", "10Gi"), **GKE), kubelet(), "warning"),
        (make_node(held=("0", "500Mi", "10Gi")), None, None),  # a reserve or a threshold: the Node does not say
        (PLAIN, kubelet(systemReserved={"memory": "1Gi"}), None),
        (PLAIN, kubelet(reservedSystemCPUs="0"), None),
    ],
)
def test_nothing_reserved(node, running, expected):
    assert severity("nothing_reserved", node, settings=running) == expected
