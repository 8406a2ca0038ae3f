"""A node's reserve against its profile, its kubelet's settings and its peers."""

from collections.abc import Iterable

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.assessment.reserve.drift import Comparison
from kube_headroom.assessment.reserve.pools import Side
from kube_headroom.checks.advised import advised_reserve, advised_threshold
from kube_headroom.facts.node import Node
from kube_headroom.kubelet.allocatable import SIGNAL_OF
from kube_headroom.kubelet.change import CPU_SET, OFF, Change, change_of_total, changes_to, written
from kube_headroom.text import count, listed
from kube_headroom.units.resources import CPU, NOISE, PODS, Amounts, format_amount

PROFILE_DRIFT = "profile_drift"
POOL_DRIFT = "pool_drift"


def profile_drift(reserve: Reserve) -> Finding | None:
    """The reserve differs from the platform's formula or the user's policy."""
    comparison, expectation = reserve.profile.comparison, reserve.expectation
    if comparison is None:
        return None
    drifted = {name: more for name, more in comparison.drifted.items() if not advised_reserve(reserve, name, more)}
    if not (drifted or reserve.profile.between):
        return None
    sentences = [_in_between(reserve, resource) for resource in reserve.profile.between]
    if drifted:
        amounts = _drift_in_words(reserve.node, Comparison(comparison.expected, drifted))
        sentences.insert(0, f"Holds back {amounts} than profile {expectation.profile} says.")
    changes = towards_profile(reserve, drifted)
    fix = "If the present value is meant, put it in a policy: `kube-headroom adopt` writes one."
    if drifted and not changes:
        fix = "The kubelet's settings are the profile's, so restart it to have the Node's figures published anew."
    elif not drifted:
        fix = f"Take the values of one variant: `kube-headroom calc --profile {expectation.profile}` lists them. {fix}"
    return Finding(
        PROFILE_DRIFT,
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


def config_drift(reserve: Reserve) -> Finding | None:
    """The Node's allocatable is not what its running kubelet's settings give."""
    comparison, node = reserve.bases.get("config"), reserve.node
    if comparison is None or not comparison.drifted:
        return None
    parts = []
    if amounts := _drift_in_words(node, comparison):
        parts.append(f"holds back {amounts}")
    if PODS in comparison.drifted:
        parts.append(f"accepts {node.allocatable[PODS]} pods instead of {comparison.expected[PODS]}")
    return Finding(
        "config_drift",
        "warning",
        f"Against its own kubelet's settings, the Node {listed(parts)}.",
        "Check that the kubelet still posts its status and that nothing else writes status.allocatable. "
        "Restarting the kubelet publishes it anew.",
    )


def pool_drift(reserve: Reserve) -> Finding | None:
    """The node holds back something other than most of its peers do."""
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
        POOL_DRIFT,
        "info" if as_the_user_says else "warning",
        f"Holds back {_drift_in_words(reserve.node, verdict.comparison)} than most of {peers}. "
        f"Majority: {_side_in_words(majority)}. Differing: {_side_in_words(minority)}.",
        fix,
        changes=() if disputed else _towards_peers(reserve, drifted, profiled),
    )


def _towards_peers(reserve: Reserve, drifted: Amounts, profiled: Amounts) -> tuple[Change, ...]:
    """The peers' own settings are not at hand, so only a profile that they follow gives more than the total."""
    totals = [change_of_total(reserve.node, name, -drifted[name]) for name in drifted if name not in profiled]
    return (*towards_profile(reserve, [name for name in drifted if name in profiled], wholly=True), *totals)


def _side_in_words(side: Side) -> str:
    releases = " or ".join(
        f"{image or 'an unknown image'} with kubelet {version or 'unknown'}" for image, version in side.releases
    )
    return f"{count(side.count, 'node')} on {releases}"


def _drift_in_words(node: Node, comparison: Comparison) -> str:
    """Such as "64Mi less memory (491Mi against 555Mi)": what is held back, against what should be."""
    parts = []
    for resource, drift in comparison.drifted.items():
        if resource != PODS:
            held = node.held(resource)
            gap, actual, expected = (format_amount(resource, each) for each in (abs(drift), held, held - drift))
            parts.append(f"{gap} {'more' if drift > 0 else 'less'} {resource} ({actual} against {expected})")
    return listed(parts) if parts else ""
