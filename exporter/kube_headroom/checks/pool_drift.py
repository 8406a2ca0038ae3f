"""The node holds back something other than most of its peers do."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.assessment.reserve.pools import Side
from kube_headroom.checks.drift_text import drift_in_words
from kube_headroom.checks.profile_drift import towards_profile
from kube_headroom.kubelet.change import Change, change_of_total
from kube_headroom.text import count, listed
from kube_headroom.units.resources import NOISE, Amounts

NAME = "pool_drift"


def check(reserve: Reserve) -> Finding | None:
    verdict, expectation, by_profile = reserve.pool, reserve.expectation, reserve.profile.comparison
    if verdict is None or verdict.split is None or not verdict.comparison.drifted:
        return None
    as_the_user_says = (
        expectation.from_user
        and by_profile is not None
        and all(by_profile.drift.get(resource) == 0 for resource in verdict.comparison.drifted)
    )
    majority, minority = verdict.split.majority, verdict.split.minority
    peers = f"pool {expectation.platform.pool}" if expectation.platform.pool else "its peers"
    # Where the profile sides with this node, or with neither, joining the majority would be drift.
    drifted, profiled = verdict.comparison.drifted, by_profile.drift if by_profile else {}
    disputed = [name for name in drifted if name in profiled and abs(profiled[name] - drifted[name]) >= NOISE[name]]
    fix = "In a rollout, it can be the majority that has to change."
    if disputed:
        fix = f"The majority departs from profile {expectation.profile} in {listed(disputed)}, so start there."
    return Finding(
        NAME,
        "info" if as_the_user_says else "warning",
        f"Holds back {drift_in_words(reserve.node, verdict.comparison)} than most of {peers}. "
        f"Majority: {_in_words(majority)}. Differing: {_in_words(minority)}.",
        fix,
        changes=() if disputed else _changes(reserve, drifted, profiled),
    )


def _changes(reserve: Reserve, drifted: Amounts, profiled: Amounts) -> tuple[Change, ...]:
    """The peers' own settings are not at hand, so only a profile that they follow gives more than the total."""
    totals = [change_of_total(reserve.node, name, -drifted[name]) for name in drifted if name not in profiled]
    return (*towards_profile(reserve, [name for name in drifted if name in profiled], wholly=True), *totals)


def _in_words(side: Side) -> str:
    releases = " or ".join(
        f"{image or 'an unknown image'} with kubelet {version or 'unknown'}" for image, version in side.releases
    )
    return f"{count(side.count, 'node')} on {releases}"
