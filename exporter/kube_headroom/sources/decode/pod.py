"""Pod objects. Env values, commands and arguments are never decoded, so they cannot leak."""

import re
import sys
from contextlib import suppress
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
from kube_headroom.facts.pod import MemoryVolume, OwnerReference, Pod
from kube_headroom.facts.sharing import sharer
from kube_headroom.facts.terminations import PodTermination
from kube_headroom.facts.workload import Workload
from kube_headroom.sources.decode.meta import Wire, epoch
from kube_headroom.sources.decode.pod_status import Endings, PodStatus, end_by_kubelet, oom_kills, read_containers
from kube_headroom.units.quantity import Written
from kube_headroom.units.resources import MEMORY, amount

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


class EmptyDir(Wire):
    medium: str = ""
    size_limit: Written | None = None


class Volume(Wire):
    name: str = ""
    empty_dir: EmptyDir | None = None


class PodSpec(Wire):
    node_name: str = ""
    priority: int | None = None
    containers: tuple[Container, ...] | None = None
    init_containers: tuple[Container, ...] | None = None
    resources: Requirements | None = None
    overhead: ResourceList | None = None
    volumes: list[Volume] | None = None

    def __post_init__(self) -> None:
        """Only volumes in memory are kept."""
        if self.volumes:
            self.volumes = [
                each for each in self.volumes if each.empty_dir and each.empty_dir.medium == "Memory"
            ] or None


class PodObject(Wire):
    metadata: PodMetadata
    spec: PodSpec = field(default_factory=PodSpec)
    status: PodStatus = field(default_factory=PodStatus)


_SCHEDULED_JOB = re.compile(r"(.+)-[23][0-9]{7}")  # the suffix counts minutes since 1970


def to_pod(wire: PodObject, label_keys: frozenset[str] = frozenset(), team_label: str = "") -> Pod:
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
    template_hash = labels.get("pod-template-hash", "") if labels else ""
    owners, controller = _owned_by(meta.namespace, meta.owner_references or (), template_hash)
    return Pod(
        uid=meta.uid or f"{meta.namespace}/{meta.name}",
        namespace=sys.intern(meta.namespace),
        name=meta.name,
        node=sys.intern(spec.node_name),
        demand=asked,
        controller=controller,
        team=sys.intern(labels.get(team_label, "")) if team_label and labels else "",
        started=started,
        waited=int(started - created) if started and created else 0,
        pending=status.phase == "Pending",
        finished=status.phase in ("Succeeded", "Failed"),
        priority=spec.priority or 0,
        static_uid=notes.config_hash or notes.config_mirror if notes and notes.config_mirror else None,
        terminations=_terminations(spec, status, endings) if endings or status.reason or status.conditions else (),
        containers=containers,
        memory_volumes=_shared(tuple(map(_memory_volume, spec.volumes))) if spec.volumes else (),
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


def _memory_volume(volume: Volume) -> MemoryVolume:
    with suppress(HeadroomError):
        if volume.empty_dir and volume.empty_dir.size_limit:
            return MemoryVolume(volume.name, amount(MEMORY, volume.empty_dir.size_limit) or None)
    return MemoryVolume(volume.name, None)


@lru_cache(maxsize=4096)
def _owned_by(
    namespace: str, owners: tuple[OwnerReference, ...], template_hash: str
) -> tuple[tuple[OwnerReference, ...], Workload | None]:
    """The owners and the workload, as objects that replicas share."""
    return owners, _controller(namespace, owners, template_hash) if owners else None


def _controller(namespace: str, owners: tuple[OwnerReference, ...], template_hash: str) -> Workload | None:
    """Deployments and CronJobs name their children after themselves, so no right to read those is needed."""
    owner = next((each for each in owners if each.controller), owners[0])
    if owner.kind == "ReplicaSet" and template_hash and owner.name.endswith(f"-{template_hash}"):
        return Workload(namespace, "Deployment", owner.name.removesuffix(f"-{template_hash}"))
    if owner.kind == "Job" and (scheduled := _SCHEDULED_JOB.fullmatch(owner.name)):
        return Workload(namespace, "CronJob", scheduled[1])
    return Workload(namespace, owner.kind, owner.name) if owner.name and owner.kind not in ("", "Node") else None
