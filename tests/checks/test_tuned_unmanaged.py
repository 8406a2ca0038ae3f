import pytest

from kube_headroom.demo.openshift import (
    tuned_object,
)
from support.tuning import check, raised


@pytest.mark.parametrize(("state", "unmanaged"), [("Managed", 0), ("Force", 0), ("Unmanaged", 1), ("Removed", 1)])
def test_management_state(state, unmanaged):
    series = check(state=state).series
    assert len(series.select("cluster_finding", check="tuned_unmanaged", object="Tuned/default")) == unmanaged
    assert bool(series.select("tuned_profile_info")) == (state != "Removed")


def test_management_state_counts_only_on_the_default_object():
    other = tuned_object("other")
    other["spec"]["managementState"] = "Unmanaged"
    assert raised(check(other)) == {}
