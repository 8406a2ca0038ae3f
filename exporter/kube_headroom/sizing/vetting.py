"""Advice as kubelet settings: tried on each node by the code of `plan`, and written in a platform's form."""

from msgspec import Struct
from msgspec.structs import replace

from kube_headroom.audit import audit_once
from kube_headroom.change.changed_settings import with_changes
from kube_headroom.change.plan import PoolPlan
from kube_headroom.change.preview import preview
from kube_headroom.facts.cluster import ClusterFacts
from kube_headroom.facts.settings import KubeletSettings
from kube_headroom.facts.threshold import MEMORY_AVAILABLE
from kube_headroom.kubelet.change import Change
from kube_headroom.policy.forms.managed import OPTIONS
from kube_headroom.policy.forms.writing import ChangedMaps, stand_in, write_settings
from kube_headroom.policy.policy import Policy
from kube_headroom.sizing.advice import Advice, PoolAdvice
from kube_headroom.sizing.cluster_history import ClusterHistory
from kube_headroom.sizing.present_nodes import PresentNode
from kube_headroom.units.resources import MEMORY, MI, STORAGE, Amounts, exact_quantity


class Vetted(Struct, frozen=True):
    plan: PoolPlan
    unjudged: list[str]  # nodes of which too little is known
    text: str  # the settings, in the form that was asked for


def vet(advice: Advice, history: ClusterHistory, form: str) -> dict[str, Vetted]:
    """By pool, for those that have advice."""
    nodes: dict[str, list[PresentNode]] = {pool.pool: [] for pool in advice.pools}
    for each in history.nodes:
        nodes[each.pool] += [each.now] if each.now else []
    return {pool.pool: _vet(pool, nodes[pool.pool], form) for pool in advice.pools if pool.advised}


def _vet(pool: PoolAdvice, nodes: list[PresentNode], form: str) -> Vetted:
    values = _values(_for_service(pool.advised, form) if form in OPTIONS else pool.advised, pool.memory_threshold)
    changes = [Change(f"{key}.{entry}", "", value) for key in values for entry, value in values[key].items()]
    cluster = ClusterFacts({node.name: facts for node in nodes if (facts := node.facts())})
    previews = [
        preview(each, with_changes(each.reserve.running, changes))
        for each in audit_once(cluster, Policy(), deletions=False).assessments.values()
        if each.reserve.running
    ]
    judged = {each.before.node.name for each in previews if not each.unknown}
    text = write_settings(form, values, stand_in(pool.pool), _shared_settings(nodes, pool))
    return Vetted(
        PoolPlan(pool.pool, previews, ()), sorted(node.name for node in nodes if node.name not in judged), text
    )


def _for_service(reserves: dict[str, Amounts], name: str) -> dict[str, Amounts]:
    """GKE and AKS have an option for kubeReserved alone, and may have a least value for it."""
    together = {}
    for resource in reserves["kubeReserved"]:
        least = OPTIONS[name].options[f"kubeReserved.{resource}"].least * (MI if resource == MEMORY else 1)
        together[resource] = max(least, sum(each[resource] for each in reserves.values()))
    return {"kubeReserved": together}


def _values(reserves: dict[str, Amounts], threshold: int | None) -> ChangedMaps:
    values = {key: {name: exact_quantity(name, size) for name, size in reserves[key].items()} for key in reserves}
    return values | ({"evictionHard": {MEMORY_AVAILABLE: exact_quantity(MEMORY, threshold)}} if threshold else {})


def _shared_settings(nodes: list[PresentNode], pool: PoolAdvice) -> KubeletSettings | None:
    """The entries that advice leaves alone, if the kubelets themselves agree on them."""
    if not nodes or not all(node.settings_were_read for node in nodes) or len(pool.advised["kubeReserved"]) < 2:
        return None
    first, *others = (_left_alone(node.settings()) for node in nodes)
    return first if all(each == first for each in others) else None


def _left_alone(settings: KubeletSettings) -> KubeletSettings:
    hard = {signal: each for signal, each in (settings.eviction_hard or {}).items() if signal != MEMORY_AVAILABLE}
    storage = {name: size for name, size in settings.kube_reserved.items() if name == STORAGE}
    return replace(settings, kube_reserved=storage, eviction_hard=hard)
