"""Advice as kubelet settings: tried on each node by the code of `plan`, and written in a platform's form."""

from collections.abc import Iterator

from msgspec import Struct

from kube_headroom.audit import audit_once
from kube_headroom.change.changed_settings import with_changes
from kube_headroom.change.plan import PoolPlan, Verdict, verdict_of
from kube_headroom.change.preview import preview
from kube_headroom.facts.cluster import ClusterFacts
from kube_headroom.facts.settings import KubeletSettings
from kube_headroom.facts.threshold import MEMORY_AVAILABLE
from kube_headroom.kubelet.change import Change
from kube_headroom.policy.forms.settable import Settable, accepted, settable_on
from kube_headroom.policy.forms.writing import ChangedMaps, stand_in, write_settings
from kube_headroom.policy.policy import Policy
from kube_headroom.sizing.advice import Advice, PoolAdvice
from kube_headroom.sizing.cluster_history import ClusterHistory
from kube_headroom.sizing.present_nodes import PresentNode
from kube_headroom.units.resources import MEMORY, STORAGE, exact_quantity
from kube_headroom.yaml_text import put


class Vetted(Struct, frozen=True):
    plan: PoolPlan
    unjudged: list[str]  # nodes of which too little is known
    text: str  # the settings, in the form that was asked for
    notes: list[str]  # on what the platform does not take

    @property
    def verdict(self) -> Verdict:
        verdict = verdict_of(self.plan.previews)
        return Verdict.UNKNOWN if verdict == Verdict.HARMLESS and self.unjudged else verdict


def vet(advice: Advice, history: ClusterHistory, form: str | None) -> dict[str, Vetted]:
    """By pool, for those that have advice. With no form, each gets its platform's."""
    nodes: dict[str, list[PresentNode]] = {pool.pool: [] for pool in advice.pools}
    for each in history.nodes:
        nodes[each.pool] += [each.now] if each.now else []
    return {pool.pool: _vet(pool, nodes[pool.pool], form) for pool in advice.pools if pool.advised}


def _vet(pool: PoolAdvice, nodes: list[PresentNode], form: str | None) -> Vetted:
    platforms, images = {node.platform for node in nodes}, {node.os_image for node in nodes}
    form = form or settable_on(platforms.pop() if len(platforms) == 1 else "").form
    platform = settable_on(form)
    changes, notes = accepted(platform, list(_wanted(pool, platform, nodes)), exact=False)
    values: ChangedMaps = {}
    for each in changes:
        put(values, tuple(each.setting.split(".", 1)), each.value)
    cluster = ClusterFacts({node.name: facts for node in nodes if (facts := node.facts(platform.reserve))})
    previews = [
        preview(each, with_changes(each.reserve.running, changes))
        for each in audit_once(cluster, Policy(), deletions=False).assessments.values()
        if each.reserve.running
    ]
    judged = {each.before.node.name for each in previews if not each.unknown}
    node = stand_in(pool.pool, images.pop() if len(images) == 1 else "")
    text = write_settings(form, values, node, _shared_settings(nodes, pool), pool.pool)
    unjudged = sorted(node.name for node in nodes if node.name not in judged)
    return Vetted(PoolPlan(pool.pool, previews, ()), unjudged, text, notes)


def _wanted(pool: PoolAdvice, platform: Settable, nodes: list[PresentNode]) -> Iterator[Change]:
    reserves = pool.advised
    if platform.reserve:  # it keeps the kubelet and the system in the same one
        together = {name: sum(each[name] for each in reserves.values()) for name in reserves["kubeReserved"]}
        kube = [node.settings(platform.reserve).kube_reserved for node in nodes]
        cleared = {name: 0 for name in together if any(each.get(name) for each in kube)}
        reserves = {"kubeReserved": cleared} | {platform.reserve: together}
    for key, sizes in reserves.items():
        yield from (Change(f"{key}.{name}", "", exact_quantity(name, size)) for name, size in sizes.items())
    if pool.memory_threshold:
        yield Change(f"evictionHard.{MEMORY_AVAILABLE}", "", exact_quantity(MEMORY, pool.memory_threshold))


def _shared_settings(nodes: list[PresentNode], pool: PoolAdvice) -> KubeletSettings | None:
    """The entries that advice leaves alone, if the kubelets themselves agree on them."""
    if not nodes or not all(node.settings_were_read for node in nodes) or len(pool.advised["kubeReserved"]) < 2:
        return None
    first, *others = (_left_alone(node.settings()) for node in nodes)
    return first if all(each == first for each in others) else None


def _left_alone(settings: KubeletSettings) -> KubeletSettings:
    hard = {signal: each for signal, each in (settings.eviction_hard or {}).items() if signal != MEMORY_AVAILABLE}
    kube, system = (
        {name: size for name, size in each.items() if name == STORAGE and size}
        for each in (settings.kube_reserved, settings.system_reserved)
    )
    return KubeletSettings(kube_reserved=kube, system_reserved=system, eviction_hard=hard)
