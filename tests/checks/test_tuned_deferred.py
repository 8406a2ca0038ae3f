import pytest

from support.tuning import DEFERRED, raised_by


@pytest.mark.parametrize(
    ("chosen", "status", "others"),
    [
        ("fast", {}, {}),
        ("fast", {"active": "old"}, {}),
        ("other", {"active": "old"}, {"wrong_profile": "warning"}),
        ("fast", {"degraded": ("True", "TunedError")}, {"degraded": "warning"}),
    ],
)
def test_a_deferred_change_is_info_and_hides_no_other_fault(chosen, status, others):
    assert raised_by(chosen, DEFERRED | status) == {"deferred": "info"} | others
