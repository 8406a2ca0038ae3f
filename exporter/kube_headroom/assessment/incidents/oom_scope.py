"""Whether the node ran out of memory, or a container met its own limit. Its status reads the same in both cases."""

from kube_headroom.assessment.incidents.incident import Kind
from kube_headroom.assessment.incidents.scenes import Moment
from kube_headroom.facts.pod import Pod
from kube_headroom.facts.terminations import PodTermination

NEAR_LIMIT, FAR_BELOW_LIMIT = 0.8, 0.5
ABOUT_TO_RUN_OUT_SECONDS = 120


def is_unbound(kill: PodTermination, node_memory: int | None) -> bool:
    """No limit of its own can have stopped it."""
    return not kill.sandboxed and (kill.limit is None or (node_memory is not None and kill.limit >= node_memory))


def scope_of_bound(
    pod: Pod, kill: PodTermination, before: Moment | None, *, system_oom: bool | None, trouble: bool
) -> Kind:
    """`system_oom` says whether the Node has such an event that no other kill accounts for, if that is known.

    `trouble` says that the node killed or evicted another pod for memory at about that time. The kubelet sends no
    event when only the pods' cgroup runs out.
    """
    use = before.use_of(pod) if before else None
    if kill.limit and use is not None and use >= NEAR_LIMIT * kill.limit:
        return Kind.UNKNOWN_OOM if system_oom else Kind.CONTAINER_OOM
    if system_oom:
        return Kind.NODE_OOM
    if kill.limit is None:
        return Kind.UNKNOWN_OOM
    if before is None:
        return Kind.UNKNOWN_OOM if trouble or system_oom is None else Kind.CONTAINER_OOM
    outlook = before.outlook
    running_out = outlook.stalling or (outlook.time_left is not None and outlook.time_left <= ABOUT_TO_RUN_OUT_SECONDS)
    if use is not None and use < FAR_BELOW_LIMIT * kill.limit:
        limit_out_of_reach = kill.limit - use > outlook.available + before.cache
        if limit_out_of_reach and outlook.near:
            return Kind.NODE_OOM
        if limit_out_of_reach:
            return Kind.UNKNOWN_OOM
        if running_out and trouble:
            return Kind.NODE_OOM
    return Kind.UNKNOWN_OOM if trouble or running_out else Kind.CONTAINER_OOM
