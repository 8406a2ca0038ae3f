from support.checks import severity
from support.nodes import EKS, assess, finding, kubelet, make_node


def test_reserve_for_fewer_pods():
    """https://github.com/awslabs/amazon-eks-ami/issues/782"""

    def m5_large(pods, held):
        return make_node(("2", "7670Mi", "100Gi", pods), held=("70m", held, "11Gi"), type="m5.large", **EKS)

    found = finding(assess(m5_large("110", "674Mi")), "reserve_for_fewer_pods")
    assert found.severity == "info"
    assert all(figure in found.message for figure in ("574Mi", "29 pods", "110", "1465Mi"))
    assert not severity("reserve_for_fewer_pods", m5_large("29", "674Mi"))
    mended = kubelet(kubeReserved={"memory": "1465Mi"})
    assert not severity("reserve_for_fewer_pods", m5_large("110", "1565Mi"), settings=mended)
