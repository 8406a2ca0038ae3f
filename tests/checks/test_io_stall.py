from support.checks import KUBEADM, severity
from support.nodes import summary


def stalled(percent, total=1):
    return summary(io={"psi": {"full": {"total": total, "avg60": percent}}})


def test_io_stall():
    assert [severity("io_stall", KUBEADM, stats=stalled(percent)) for percent in (49, 50)] == [None, "warning"]


def test_the_zeros_of_a_kernel_without_psi_are_no_figure():
    assert (stalled(0, total=0).stalls, stalled(0).stalls) == ({}, {"io": 0})
