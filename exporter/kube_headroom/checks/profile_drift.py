"""The reserve differs from the platform's formula or the user's policy."""

from collections.abc import Iterable

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.assessment.reserve.drift import Comparison
from kube_headroom.checks.advised import advised_reserve, advised_threshold
from kube_headroom.checks.drift_text import drift_in_words
from kube_headroom.kubelet.allocatable import SIGNAL_OF
from kube_headroom.kubelet.change import CPU_SET, OFF, Change, change_of_total, changes_to, written
from kube_headroom.units.resources import CPU, format_amount

NAME = "profile_drift"


def check(reserve: Reserve) -> Finding | None:
    comparison, expectation = reserve.profile.comparison, reserve.expectation
    if comparison is None:
        return None
    drifted = {name: more for name, more in comparison.drifted.items() if not advised_reserve(reserve, name, more)}
    if not (drifted or reserve.profile.between):
        return None
    sentences = [_in_between(reserve, resource) for resource in reserve.profile.between]
    if drifted:
        amounts = drift_in_words(reserve.node, Comparison(comparison.expected, drifted))
        sentences.insert(0, f"Holds back {amounts} than profile {expectation.profile} says.")
    changes = towards_profile(reserve, drifted)
    fix = "If the present value is meant, put it in a policy: `kube-headroom adopt` writes one."
    if drifted and not changes:
        fix = "The kubelet's settings are the profile's, so restart it to have the Node's figures published anew."
    elif not drifted:
        fix = f"Take the values of one variant: `kube-headroom calc --profile {expectation.profile}` lists them. {fix}"
    return Finding(
        NAME,
        "warning" if reserve.profile.too_little or expectation.from_user else "info",
        " ".join(sentences),
        fix,
        changes=changes,
    )


def towards_profile(reserve: Reserve, resources: Iterable[str], *, wholly: bool = False) -> tuple[Change, ...]:
    """The changes that make the node hold back as much of these as its profile says.

    Unless `wholly`, a threshold that another check advises stays.
    """
    running, variant, comparison = reserve.running, reserve.profile.variant, reserve.profile.comparison
    if variant is None or comparison is None:
        return ()
    if running is None:
        drifted = comparison.drifted
        return tuple(change_of_total(reserve.node, name, -drifted[name]) for name in resources if name in drifted)
    now, wanted, values = written(running), written(variant.settings), dict[str, str]()
    for resource in resources:
        unset = {f"kubeReserved.{resource}": "0", f"systemReserved.{resource}": "0"}
        if resource == CPU:
            unset = {CPU_SET: ""} | ({} if variant.settings.reserved_cpus else unset)
        elif wholly or not advised_threshold(reserve, SIGNAL_OF[resource]):
            unset[f"evictionHard.{SIGNAL_OF[resource]}"] = OFF
        values |= {key: wanted.get(key, unset[key]) for key in unset if key in now or key in wanted}
    return changes_to(running, values)


def _in_between(reserve: Reserve, resource: str) -> str:
    held = reserve.node.held(resource)
    actual, least, most = (format_amount(resource, each) for each in (held, *reserve.profile.between[resource]))
    return (
        f"Follows no variant of profile {reserve.expectation.profile} as a whole: it holds back {actual} of "
        f"{resource}, where they hold back from {least} to {most}."
    )
