"""Pod objects. Env values, commands and arguments are never decoded, so they cannot leak."""

import re
import sys
from datetime import datetime
from functools import lru_cache

from msgspec import field

from kube_headroom.errors import HeadroomError
from kube_headroom.facts.demand import (
    Container,
    ContainerStatus,
    PodResources,
    Requirements,
    ResourceList,
    demand,
)
from kube_headroom.facts.pod import OwnerReference, Pod
from kube_headroom.facts.sharing import sharer
from kube_headroom.facts.terminations import PodTermination
from kube_headroom.sources.decode.meta import Wire, epoch
from kube_headroom.sources.decode.pod_status import Endings, PodStatus, end_by_kubelet, oom_kills, read_containers

_shared = sharer(4096)  # replicas have the same finalizers and labels


class PodAnnotations(Wire):
    config_hash: str | None = field(default=None, name="kubernetes.io/config.hash")
    config_mirror: str | None = field(default=None, name="kubernetes.io/config.mirror")


class PodMetadata(Wire):
    name: str
    namespace: str = "default"
    uid: str = ""
    labels: dict[str, str] | None = None
    annotations: PodAnnotations | None = None
    creation_timestamp: datetime | None = None
    deletion_timestamp: datetime | None = None
    finalizers: tuple[str, ...] | None = None
    owner_references: tuple[OwnerReference, ...] | None = None


class PodSpec(Wire):
    node_name: str = ""
    priority: int | None = None
    containers: tuple[Container, ...] | None = None
    init_containers: tuple[Container, ...] | None = None
    resources: Requirements | None = None
    overhead: ResourceList | None = None


class PodObject(Wire):
    metadata: PodMetadata
    spec: PodSpec = field(default_factory=PodSpec)
    status: PodStatus = field(default_factory=PodStatus)


_SCHEDULED_JOB = re.compile(r"(.+)-[23][0-9]{7}")  # the suffix counts minutes since 1970


def to_pod(wire: PodObject, label_keys: frozenset[str] = frozenset()) -> Pod:
    """Of the pod's labels, only `label_keys` are kept."""
    meta, spec, status = wire.metadata, wire.spec, wire.status
    reports = (status.container_statuses or ()) + (status.init_container_statuses or ())
    containers, endings = read_containers(reports)
    resources = PodResources(
        spec.containers or (),
        spec.init_containers or (),
        tuple([ContainerStatus(each.name, each.resources, each.allocated_resources) for each in reports]),
        spec.resources,
        ContainerStatus("", status.resources, status.allocated_resources) if spec.resources else None,
        spec.overhead,
        status.conditions is not None and status.resize_infeasible,
    )
    try:
        asked = demand(resources)
    except HeadroomError:
        asked = None
    notes, labels = meta.annotations, meta.labels
    created = epoch(meta.creation_timestamp)
    started = epoch(status.start_time) or created
    owners, controller = _owned_by(meta.owner_references or (), labels.get("pod-template-hash", "") if labels else "")
    return Pod(
        uid=meta.uid or f"{meta.namespace}/{meta.name}",
        namespace=sys.intern(meta.namespace),
        name=meta.name,
        node=sys.intern(spec.node_name),
        demand=asked,
        controller=controller,
        started=started,
        waited=int(started - created) if started and created else 0,
        pending=status.phase == "Pending",
        finished=status.phase in ("Succeeded", "Failed"),
        priority=spec.priority or 0,
        static_uid=notes.config_hash or notes.config_mirror if notes and notes.config_mirror else None,
        terminations=_terminations(spec, status, endings) if endings or status.reason or status.conditions else (),
        containers=containers,
        deletion_deadline=epoch(meta.deletion_timestamp) if meta.deletion_timestamp else None,
        finalizers=_shared(meta.finalizers) if meta.finalizers else (),
        owners=owners,
        labels=_shared(tuple(sorted((key, labels[key]) for key in label_keys & labels.keys())))
        if label_keys and labels
        else (),
    )


def _terminations(spec: PodSpec, status: PodStatus, endings: Endings) -> tuple[PodTermination, ...]:
    containers = (spec.containers or ()) + (spec.init_containers or ())
    kills = oom_kills(endings, containers, spec.resources, sandboxed=spec.overhead is not None)
    return (*kills, *end_by_kubelet(status, endings))


@lru_cache(maxsize=4096)
def _owned_by(owners: tuple[OwnerReference, ...], template_hash: str) -> tuple[tuple[OwnerReference, ...], str]:
    """The owners, in a tuple that replicas share, and the workload."""
    return owners, _controller(owners, template_hash) if owners else ""


def _controller(owners: tuple[OwnerReference, ...], template_hash: str) -> str:
    """Deployments and CronJobs name their children after themselves, so no right to read those is needed."""
    owner = next((each for each in owners if each.controller), owners[0])
    if owner.kind == "ReplicaSet" and template_hash and owner.name.endswith(f"-{template_hash}"):
        return f"Deployment/{owner.name.removesuffix(f'-{template_hash}')}"
    if owner.kind == "Job" and (scheduled := _SCHEDULED_JOB.fullmatch(owner.name)):
        return f"CronJob/{scheduled[1]}"
    return f"{owner.kind}/{owner.name}" if owner.name and owner.kind not in ("", "Node") else ""
