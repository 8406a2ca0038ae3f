from kube_headroom.demo.openshift import (
    tuned_object,
)
from support.tuning import BY_POOL, WORKERS, check, entry, raised


def test_a_tie_needs_two_profiles_that_both_apply():
    first = entry("a", 20, match=WORKERS)
    [tie] = check(first, entry("b", 20, **BY_POOL)).found("tuned")
    assert (tie.check, tie.severity) == ("tuned_tie", "warning")
    assert tie.message.startswith("a (Tuned a, priority 20) wins over b (Tuned b, priority 20)")
    assert raised(check(first, entry("b", 20, match=[{"label": "gpu"}]))) == {}
    assert raised(check(first, tuned_object("b", {"profile": "a", "priority": 20, **BY_POOL}))) == {}
