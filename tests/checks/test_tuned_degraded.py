import pytest

from support.tuning import raised_by


@pytest.mark.parametrize(
    ("status", "findings"),
    [
        ({"degraded": ("False", "TunedWarning")}, {}),
        ({"degraded": ("True", "TunedError")}, {"degraded": "warning"}),
        ({"degraded": ("True", "TunedSysctlOverride")}, {"degraded": "warning"}),
        ({"applied": ("False", "Failed")}, {"degraded": "warning"}),
    ],
)
def test_the_conditions_of_a_profile(status, findings):
    assert raised_by("fast", status) == findings
