"""A fix in words, and as a command that can be pasted. Every output says it this way."""

import json
import shlex

from msgspec.structs import replace

from kube_headroom.assessment.workloads.fix import Fix, Step, Unknown
from kube_headroom.facts.threshold import DISK, INODES, PIDS
from kube_headroom.history.needs import Need
from kube_headroom.history.shortage import Cause, MemoryKind
from kube_headroom.units.resources import MEMORY, exact_quantity, format_bytes
from kube_headroom.wording.causes import cause_name
from kube_headroom.wording.figures import RESOURCE_WORDS

_CHANGED_IN_PLACE = ("Deployment", "StatefulSet", "DaemonSet", "CronJob")
_CACHE_OR_SHARED = (
    "First compare `shmem` with `active_file` in the container's memory.stat under /sys/fs/cgroup. A large `shmem` is "
    "shared memory, such as a database's buffers: a limit would kill it, so give it a request that covers it instead."
)
_WHY_NO_NUMBER = {
    Unknown.ONE_LOOK: "one look cannot show what it needs when it is well. A running exporter sees that",
    Unknown.NEVER_WELL: "it was never seen at rest, so ask its owners",
    Unknown.KIND: "the kubelet's figures do not show which kind of memory grew",
    Unknown.SHARD: "this shard does not see all of its nodes, and cannot try one",
    Unknown.POD_LIMIT: "the limit of its whole pod would have to be raised first",
    Unknown.NODE: "there are no figures to try one on {node}",
}
_FOR_OTHER_RESOURCES = {
    DISK: "Have {name} write less, and give it an ephemeral-storage request and limit above what it keeps when well.",
    INODES: "Have {name} delete its old files, or keep them on a volume of its own.",
    PIDS: "Stop {name} from leaking processes. A `podPidsLimit` above the threads of your busiest pod confines a leak.",
}


def fix_words(fix: Fix) -> str:
    cause, need, size = fix.cause, fix.need, _quantity(fix.size)
    kind, volume = (need.kind, need.volume) if need else (cause.kind, cause.volume)
    name = f"container {cause.container} of {cause_name(cause)}" if cause.container else cause_name(cause)
    if kind == MemoryKind.VOLUME:
        bound = f"Give volume {volume} of {cause_name(cause)} a sizeLimit"
        effect = "Writes fail once it is full. A restart of the container frees none of it; the pod must go."
    else:
        bound = f"Give {name} a memory limit"
        effect = "At the limit it alone restarts. If this is no leak, it needs a larger node."
        if kind == MemoryKind.CACHE:
            bound = f"{_CACHE_OR_SHARED} If it is page cache, give {name} a memory limit"
            effect = "The kernel then takes cache back, and nothing is killed."
        elif kind is None:
            effect = "If what grew is a volume in memory, give that a sizeLimit instead."
    match fix.step:
        case Step.LIMIT if need:
            well = "kept within its request of" if need.well == need.container.request else "used up to"
            basis = f"Before this growth it {well} {format_bytes(need.well or 0)}, and {size} fits on its nodes."
            return f"{bound} of {size}. {basis} {effect} {_where(fix, need)}"
        case Step.RAISE if need:
            return f"Raise the memory limit of {name} to {size}, which fits on its nodes. {_where(fix, need)}"
        case Step.RAISED:
            return f"Nothing more for now: the limit of {name} was raised to {size} after its last kill."
        case Step.CHANGED:
            gone = f"volume {volume}" if volume else f"container {cause.container}"
            return f"Nothing more for now: the newest pod of {cause_name(cause)} no longer has the {gone}."
        case Step.MAKE_ROOM:
            short = f"{fix.node} would be {format_bytes(fix.lacking)} short with each replica at the {size}"
            return f"Give {cause_name(cause)} a larger node or fewer neighbours: {short} that {name} should have."
        case Step.MEND if fix.unbounded:
            newest = f"The newest pod of {cause_name(cause)} has a limit of {size}"
            return f"{newest}, but pod {fix.unbounded} does not. Replace that pod."
        case Step.MEND if fix.size:
            bounded = f"volume {volume} of {cause_name(cause)}" if volume else name
            rest = "" if kind == MemoryKind.CACHE else " Its owners should find out why it grew."
            return f"A limit of {size} bounds {bounded} now.{rest} If a node is still short, move pods off it."
        case Step.MEND:
            return f"Mend the leak in {name}. A higher limit would only put the next kill off."
        case Step.UNSIZED if fix.unknown == Unknown.AT_LIMIT:
            return f"Find out whether {name} leaks. If it does, mend that; if it needs more, raise its memory limit."
        case Step.UNSIZED if fix.unknown:
            why = _WHY_NO_NUMBER[fix.unknown].format(node=fix.node or "its nodes")
            action = f"Raise the memory limit of {name}" if fix.at_limit and not volume else bound
            return f"{action}. No size is given, since {why}. {effect}"
    return _what_to_look_into(fix)


def fix_command(fix: Fix) -> str:
    """A kubelet's figures do not tell page cache from shared memory, so pasting that command must not run it."""
    if fix.unbounded:
        return delete_command(replace(fix.cause, pod=fix.unbounded))
    command = _command(fix)
    return (
        f"# if it is page cache: {command}" if command and fix.need and fix.need.kind == MemoryKind.CACHE else command
    )


def delete_command(cause: Cause) -> str:
    """Only for a pod that is made again, and not for what may be a database's buffers."""
    workload = cause.workload
    if (
        not workload
        or workload.kind not in ("Deployment", "StatefulSet", "DaemonSet")
        or cause.kind == MemoryKind.CACHE
    ):
        return ""
    return shlex.join(["kubectl", "delete", "pod", cause.pod, "-n", workload.namespace])


def _command(fix: Fix) -> str:
    """Empty where there is no number, or the owner is of a kind whose pods' template kubectl cannot change."""
    need = fix.need
    if fix.step not in (Step.LIMIT, Step.RAISE) or need is None or need.workload.kind not in _CHANGED_IN_PLACE:
        return ""
    workload = need.workload
    target = [f"{workload.kind.lower()}/{workload.name}", "-n", workload.namespace]
    if not (need.volume or need.container.is_init):
        amounts = [f"--{key}=memory={each['memory']}" for key, each in _resources(fix).items()]
        return shlex.join(["kubectl", "set", "resources", *target, "-c", need.container.name, *amounts])
    patch: object = {"spec": {"template": {"spec": _pod_spec(fix, need)}}}
    if workload.kind == "CronJob":
        patch = {"spec": {"jobTemplate": patch}}
    return shlex.join(["kubectl", "patch", *target, "-p", json.dumps(patch, separators=(",", ":"))])


def _where(fix: Fix, need: Need) -> str:
    kind = need.workload.kind
    if kind in _CHANGED_IN_PLACE:
        does = "holds from its next Job on" if kind == "CronJob" else "replaces its pods"
        return f"The change {does}. Make it too in its manifest, chart or operator, or that will undo it."
    if need.static:
        place = "the pod's file in the kubelet's staticPodPath, on its node"
    elif kind in ("Pod", "Job"):
        place = f"the pod spec in its manifest, and create the {kind} anew"
    else:
        place = f"the pod spec that its {kind} has, or the settings from which its operator makes that"
    return f"Merge `{json.dumps(_pod_spec(fix, need))}` into {place}."


def _pod_spec(fix: Fix, need: Need) -> object:
    if need.volume:
        return {"volumes": [{"name": need.volume, "emptyDir": {"medium": "Memory", "sizeLimit": _quantity(fix.size)}}]}
    container = {"name": need.container.name, "resources": _resources(fix)}
    return {"initContainers" if need.container.is_init else "containers": [container]}


def _resources(fix: Fix) -> dict[str, dict[str, str]]:
    return {key: {"memory": _quantity(size)} for key, size in (("requests", fix.request), ("limits", fix.size)) if size}


def _quantity(size: int) -> str:
    return exact_quantity(MEMORY, size)


def _what_to_look_into(fix: Fix) -> str:
    cause, name = fix.cause, cause_name(fix.cause)
    if cause.workload is None and fix.resource != MEMORY:
        return f"Cut down the {name}, or give the node more {RESOURCE_WORDS[fix.resource]}."
    if cause.workload is None:
        find = "Find the process with `systemd-cgtop -m` on the node" if cause.part == "other" else f"Look into {name}"
        steady = "" if cause.seconds else " If that use is steady, `kube-headroom advise` sizes a reserve for it."
        return f"{find}. No pod's limit and no reserve holds a leak there.{steady}"
    if not cause.sure:
        return f"Ask its owners whether {name} needs that much. If so, move other pods off the node."
    return _FOR_OTHER_RESOURCES[fix.resource].format(name=name)
