"""Advice as kubelet settings: tried on the cluster's nodes by the code of `plan`, and written in a platform's form."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from msgspec import Struct

from kube_headroom.assessment.node import Assessment
from kube_headroom.change.changed_settings import with_changes
from kube_headroom.change.plan import PoolPlan, Verdict, verdict_of, without_drift
from kube_headroom.change.preview import preview
from kube_headroom.facts.settings import KubeletSettings
from kube_headroom.facts.threshold import MEMORY_AVAILABLE
from kube_headroom.kubelet.change import Change, written
from kube_headroom.policy.forms.settable import Settable, accepted, settable_on
from kube_headroom.policy.forms.writing import ChangedMaps, stand_in, write_settings
from kube_headroom.sizing.advice import Advice, PoolAdvice
from kube_headroom.sizing.cluster_history import ClusterHistory, NodeHistory
from kube_headroom.units.resources import MEMORY, exact_quantity
from kube_headroom.yaml_text import put

_LEAST_REQUESTED = 0.9  # of the memory that Prometheus shows; pods come and go after a scrape


class Vetted(Struct, frozen=True):
    plan: PoolPlan
    unjudged: list[str]  # nodes of which too little is known
    text: str = ""  # the settings, in the form that was asked for; empty unless they were tried on some node
    notes: list[str] = []  # on what the platform does not take

    @property
    def verdict(self) -> Verdict:
        verdict = verdict_of(self.plan.previews)
        return Verdict.UNKNOWN if verdict == Verdict.HARMLESS and (self.unjudged or not self.text) else verdict


def vet(advice: Advice, history: ClusterHistory, seen: Mapping[str, Assessment], form: str | None) -> dict[str, Vetted]:
    """By pool, for those that have advice. With no form, each gets its platform's."""
    names: defaultdict[str, list[str]] = defaultdict(list)
    found: defaultdict[str, list[Assessment]] = defaultdict(list)
    for node in (each for each in history.nodes if each.present):
        names[node.pool].append(node.name)
        if node.name in seen and _is_the_same(node, seen[node.name]):
            found[node.pool].append(seen[node.name])
    return {each.pool: _vet(each, names[each.pool], found[each.pool], form) for each in advice.pools if each.advised}


def _is_the_same(node: NodeHistory, seen: Assessment) -> bool:
    """The kubeconfig may lead to another cluster with the same names, and a snapshot may be of a quieter time."""
    requested = seen.load.requests.get(MEMORY, 0) if seen.load else 0
    same_size = seen.node.capacity.get(MEMORY) == node.capacity.get(MEMORY)
    return same_size and requested >= _LEAST_REQUESTED * node.requested.get(MEMORY, 0)


def _vet(pool: PoolAdvice, names: list[str], nodes: list[Assessment], form: str | None) -> Vetted:
    read = [(each, running) for each in nodes if (running := each.reserve.running)]
    if not read:
        return Vetted(PoolPlan(pool.pool, (), ()), sorted(names))
    platforms = {each.reserve.expectation.platform.name for each in nodes}
    form = form or settable_on(platforms.pop() if len(platforms) == 1 else "").form
    wanted = _wanted(pool, settable_on(form), [running for _, running in read])
    changes, notes = accepted(settable_on(form), list(wanted), exact=False)
    proposed = [(each, with_changes(running, changes)) for each, running in read]
    previews = [without_drift(preview(*each)) for each in proposed]
    judged = {each.before.node.name for each in previews if not each.unknown}

    values: ChangedMaps = {}
    for change in changes:
        put(values, tuple(change.setting.split(".", 1)), change.value)
    shared = _shared([settings for _, settings in proposed], values) if len(read) == len(names) else None
    images = {each.node.os_image for each in nodes}
    text = write_settings(
        form, values, stand_in(pool.pool, images.pop() if len(images) == 1 else ""), shared, pool.pool
    )
    return Vetted(PoolPlan(pool.pool, previews, ()), sorted(set(names) - judged), text, notes)


def _wanted(pool: PoolAdvice, platform: Settable, running: list[KubeletSettings]) -> Iterator[Change]:
    reserves = pool.advised
    if platform.reserve:  # it keeps the kubelet and the system in the same one
        together = {name: sum(each[name] for each in reserves.values()) for name in reserves["kubeReserved"]}
        cleared = {name: 0 for name in together if any(each.kube_reserved.get(name) for each in running)}
        reserves = {"kubeReserved": cleared} | {platform.reserve: together}
    for key, sizes in reserves.items():
        yield from (Change(f"{key}.{name}", "", exact_quantity(name, size)) for name, size in sizes.items())
    if pool.memory_threshold:
        yield Change(f"evictionHard.{MEMORY_AVAILABLE}", "", exact_quantity(MEMORY, pool.memory_threshold))


def _shared(proposed: list[KubeletSettings], maps: ChangedMaps) -> KubeletSettings | None:
    """The settings that complete these maps, if all kubelets agree on the entries that advice leaves alone."""
    first, *others = (
        {setting: value for setting, value in written(each).items() if setting.partition(".")[0] in maps}
        for each in proposed
    )
    return proposed[0] if all(each == first for each in others) else None
