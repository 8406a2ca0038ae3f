import pytest

from kube_headroom.demo.openshift import (
    profile_object,
)
from support.tuning import UNKNOWN, WORKERS, check, entry, raised, raised_by


@pytest.mark.parametrize(
    ("chosen", "status", "findings"),
    [
        ("fast", {}, {}),
        ("fast", {"active": "", **UNKNOWN}, {}),
        ("fast", {"active": "old"}, {"wrong_profile": "warning"}),
        ("old", {}, {"wrong_profile": "warning"}),
    ],
)
def test_the_active_profile_against_the_selected_one(chosen, status, findings):
    assert raised_by(chosen, status) == findings


def test_an_unknown_expected_profile_is_never_wrong():
    checked = check(entry("es", 10, match=[{"label": "es", "type": "pod"}]), profile_object("n", "es"))
    assert checked.series.value("tuned_profile_info", expected="", applied="es") == 1
    assert raised(checked) == {}


@pytest.mark.parametrize(
    ("chosen", "state", "invalid", "cause"),
    [
        ("fast", None, "", "the node has not applied it"),
        ("old", None, "", "has not updated"),
        ("old", None, "Deprecated pod label matching detected.", "has not updated"),
        ("old", None, 'Duplicate TuneD profile "fast" with conflicting content detected.', "two definitions"),
        ("old", "Unmanaged", "", "is unmanaged"),
    ],
)
def test_a_wrong_profile_names_its_cause(chosen, state, invalid, cause):
    fast = entry("fast", 20, match=WORKERS)
    fast["status"] = {"conditions": [{"type": "Valid", "status": str(not invalid), "message": invalid}]}
    [finding] = check(fast, profile_object("n", chosen, active="old"), state=state).found("tuned_wrong_profile")
    assert finding.message == "TuneD profile old is active, but the rules select fast (Tuned fast, priority 20)."
    assert cause in finding.fix
