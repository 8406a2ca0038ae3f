"""A reserve that is enforced as a cgroup limit is nearly used up."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.facts.settings import KubeletSettings
from kube_headroom.facts.stats import Stats
from kube_headroom.kubelet.change import MOST_RESERVED, changes_to, in_whole_mi
from kube_headroom.units.resources import MEMORY, format_bytes

NAME = "reserve_nearly_used"

_NEARLY_USED = 0.9
_MARGIN = 1.25
_TOO_MUCH = "Find the process outside pods that uses so much memory, since no reserve holds a leak."


def check(assessment: Assessment) -> Finding | None:
    running, pressure = assessment.reserve.running, assessment.pressure
    if running is None or pressure is None or not (running.enforces_kube_reserved or running.enforces_system_reserved):
        return None
    for setting, who, limit, used in _enforced(running, pressure.stats):
        if limit and used >= _NEARLY_USED * limit:
            fits = used * _MARGIN <= MOST_RESERVED * assessment.node.capacity.get(MEMORY, 0)
            return Finding(
                NAME,
                "warning",
                f"{who} use {format_bytes(used)}, and {setting} is enforced as their limit. At the limit the kernel "
                "kills one of them.",
                "If that use keeps growing, mend the leak instead." if fits else _TOO_MUCH,
                changes=changes_to(running, {f"{setting}.memory": in_whole_mi(used * _MARGIN)} if fits else {}),
            )
    return None


def _enforced(running: KubeletSettings, stats: Stats) -> list[tuple[str, str, int, int]]:
    use = {name: usage.working_set or 0 for name, usage in stats.usage_by_component().items()}
    daemons = use.get("kubelet", 0) + use.get("runtime", 0)
    kube, system = (int(each.get(MEMORY, 0)) for each in (running.kube_reserved, running.system_reserved))
    found = [("kubeReserved", "The kubelet and the runtime", kube, daemons)] if running.enforces_kube_reserved else []
    if running.enforces_system_reserved:
        # The rest of the node also holds the kernel's own memory, so the cgroup's figure is better where there is one.
        rest = use.get("other", 0) + (0 if kube else daemons)
        found.append(("systemReserved", "System daemons", system, stats.system_working_set or rest))
    return found
