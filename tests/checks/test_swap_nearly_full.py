import pytest

from support.checks import KUBEADM, severity
from support.nodes import summary


@pytest.mark.parametrize(("used", "free", "expected"), [(90, 10, "warning"), (89, 11, None), (0, 0, None)])
def test_swap_nearly_full(used, free, expected):
    stats = summary(swap={"swapUsageBytes": used, "swapAvailableBytes": free})
    assert severity("swap_nearly_full", KUBEADM, stats=stats) == expected
