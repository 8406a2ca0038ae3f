"""The collectors that need objects besides nodes and pods."""

from functools import partial
from operator import attrgetter

from kube_headroom.facts import owner
from kube_headroom.facts.cluster import ClusterFacts
from kube_headroom.facts.tuning import tuned
from kube_headroom.sources.collector import Collector, Tables
from kube_headroom.sources.decode.event import EventObject, to_event
from kube_headroom.sources.decode.owner import OwnerObject, to_owner
from kube_headroom.sources.decode.tuned import (
    PoolObject,
    ProfileObject,
    TunedObject,
    to_node_profile,
    to_pool,
    to_tuned,
)
from kube_headroom.sources.kinds import ObjectKind

_tuning_kind = partial(ObjectKind, api_version="tuned.openshift.io/v1", key=tuned.object_key, namespace=tuned.NAMESPACE)

TUNEDS = _tuning_kind(name="Tuned", resource="tuneds", wire=TunedObject, convert=to_tuned)
PROFILES = _tuning_kind(name="Profile", resource="profiles", wire=ProfileObject, convert=to_node_profile)
POOLS = ObjectKind(
    name="MachineConfigPool",
    api_version="machineconfiguration.openshift.io/v1",
    resource="machineconfigpools",
    wire=PoolObject,
    convert=to_pool,
    key=attrgetter("name"),
    optional=True,  # hosted control planes have none
)


NODE_EVENTS = ObjectKind(
    name="Event",
    api_version="v1",
    resource="events",
    wire=EventObject,
    convert=to_event,
    key=attrgetter("uid"),
    field_selector="involvedObject.kind=Node",  # the warnings, and the start of a kubelet, which repeats old ones
    further_selector="involvedObject.kind=Pod,reason=Evicted",  # all that is left of a pod that was deleted since
)


def _publish_events(cluster: ClusterFacts, tables: Tables | None) -> None:
    cluster.events = None
    if tables is not None:
        cluster.events = {}
        for event in tables[NODE_EVENTS.resource].values():
            if event.node:
                cluster.events.setdefault(event.node, []).append(event)


def _publish_tuned(cluster: ClusterFacts, tables: Tables | None) -> None:
    if tables is None:
        cluster.tuned = None
    else:
        tuneds, profiles, pools = (tables.get(kind.resource, {}) for kind in (TUNEDS, PROFILES, POOLS))
        cluster.tuned = tuned.merge(tuneds.values(), profiles, pools.values())


def _publish_owners(cluster: ClusterFacts, tables: Tables | None) -> None:
    cluster.owners = None if tables is None else owner.in_deletions(tables.values())


def _owner_kind(api_version: str, name: str) -> ObjectKind:
    return ObjectKind(
        name=name,
        api_version=api_version,
        resource=f"{name.lower()}s",
        wire=OwnerObject,
        convert=partial(to_owner, name),
        key=attrgetter("uid"),
        metadata_only=True,
    )


TUNED = Collector(
    name="tuned",
    kinds=(TUNEDS, PROFILES, POOLS),
    publish=_publish_tuned,
    affects=lambda item: (item.name,) if isinstance(item, tuned.NodeProfile) else None,
)

OWNERS = Collector(
    name="owners",
    kinds=(
        *(_owner_kind("apps/v1", name) for name in ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet")),
        *(_owner_kind("batch/v1", name) for name in ("Job", "CronJob")),
    ),
    publish=_publish_owners,
    affects=lambda item: (),
    per_node=False,
)

EVENTS = Collector(
    name="events",
    kinds=(NODE_EVENTS,),
    publish=_publish_events,
    affects=lambda event: (event.node,) if event.node else (),
)

COLLECTORS: dict[str, Collector] = {each.name: each for each in (TUNED, OWNERS, EVENTS)}
