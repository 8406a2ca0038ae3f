"""The kubelet's settings differ from the profile's."""

from kube_headroom.assessment.reserve import Reserve
from kube_headroom.checks.profile_settings import differences, not_shown
from kube_headroom.checks.wording import listed
from kube_headroom.model.finding import Finding

NAME = "settings_drift"


def check(reserve: Reserve) -> Finding | None:
    found = differences(reserve)
    if not found:
        return _not_compared(reserve)
    details = "; ".join(
        f"{f'{each.setting} {each.signal}'.strip()} is {each.actual}, not {each.expected}" for each in found
    )
    return Finding(
        NAME,
        "warning" if reserve.expectation.from_user or any(each.holds_back_less for each in found) else "info",
        f"The kubelet differs from profile {reserve.expectation.profile}: {details}.",
        f"Correct {listed(dict.fromkeys(each.setting for each in found))} and restart the kubelet, "
        "or put the values that you mean in a policy.",
    )


def _not_compared(reserve: Reserve) -> Finding | None:
    if not (keys := not_shown(reserve)):
        return None
    return Finding(
        NAME,
        "info",
        f"Not compared, since what was read of the kubelet's settings lacks them: {listed(keys)}.",
        "Check the live cluster, or save a new snapshot.",
    )
