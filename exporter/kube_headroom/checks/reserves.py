"""Reserves that are too small, or that cannot be read."""

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.checks.advised import reserved_memory, reserves_something
from kube_headroom.checks.drift import towards_profile
from kube_headroom.facts.settings import KubeletSettings
from kube_headroom.facts.stats import Stats
from kube_headroom.kubelet.change import MOST_RESERVED, Change, change_of_total, changes_to, in_whole_mi
from kube_headroom.units.resources import CPU, MEMORY, MI, NOISE, PODS, exact_quantity, format_bytes

# The default threshold. Even if all of it were a reserve, it would not cover a kubelet and a runtime.
_NEXT_TO_NOTHING = 100 * MI
_FIRST_CPU = 100  # millicores

_NEARLY_USED = 0.9
_MARGIN = 1.25
_TOO_MUCH = "Find the process outside pods that uses so much memory, since no reserve holds a leak."

_PROBLEMS_NAMED = 3


def nothing_reserved(reserve: Reserve) -> Finding | None:
    """Pods may take all CPU and memory, leaving none for the kubelet, the runtime and the system."""
    node, variant = reserve.node, reserve.profile.variant
    if reserve.running:
        if reserves_something(reserve.running):
            return None
        message = "Neither CPU nor memory is reserved"
    else:
        if not {CPU, MEMORY} <= reserve.budgets.keys() or node.capacity[CPU] != node.allocatable[CPU]:
            return None
        held = node.held_by_settings(MEMORY)
        if not 0 <= held <= _NEXT_TO_NOTHING:
            return None
        message = f"No CPU and {f'only {format_bytes(held)} of' if held else 'no'} memory is held back"
    return Finding(
        "nothing_reserved",
        "warning" if variant and reserves_something(variant.settings) else "info",
        f"{message}, so pods can starve the kubelet, the runtime and the system.",
        "`kube-headroom advise` sizes the reserve from real use.",
        changes=_first_reserve(reserve),
    )


def _first_reserve(reserve: Reserve) -> tuple[Change, ...]:
    node, variant = reserve.node, reserve.profile.variant
    if variant and reserves_something(variant.settings):
        known = [name for name in (CPU, MEMORY) if name not in variant.unknown]
        return towards_profile(reserve, known) or _by_pod_limit(reserve)
    return _by_pod_limit(reserve) if {CPU, MEMORY} <= node.capacity.keys() & node.allocatable.keys() else ()


def _by_pod_limit(reserve: Reserve) -> tuple[Change, ...]:
    """EKS's memory for so many pods, within AKS's cap of a quarter of the node."""
    node = reserve.node
    memory = min(255 + 11 * node.capacity.get(PODS, 110), node.capacity.get(MEMORY, 0) // 4 // MI) * MI
    amounts = {CPU: _FIRST_CPU, MEMORY: memory}
    if reserve.running is None:
        return tuple(change_of_total(node, name, amount) for name, amount in amounts.items())
    return changes_to(
        reserve.running, {f"kubeReserved.{name}": exact_quantity(name, amounts[name]) for name in amounts}
    )


def reserve_for_fewer_pods(reserve: Reserve) -> Finding | None:
    """The memory reserve follows a pod limit that is below the number of pods the node accepts."""
    variant, comparison = reserve.profile.variant, reserve.profile.comparison
    if variant is None or comparison is None or (sizing := variant.pod_sizing) is None:
        return None
    drift = comparison.drift.get(MEMORY)
    # Without the kubelet's word, the reserve is known only where the Node bears the formula out.
    settings = reserve.running or (variant.settings if drift == 0 else None)
    if settings is None:
        return None
    reserved = reserved_memory(settings)
    if sizing.needed - reserved < NOISE[MEMORY]:
        return None
    accepted, enough = reserve.node.capacity[PODS], sizing.needed - int(settings.system_reserved.get(MEMORY, 0))
    return Finding(
        "reserve_for_fewer_pods",
        "warning" if (drift or 0) < 0 else "info",
        f"Reserves {format_bytes(reserved)} of memory. The platform sizes that for {sizing.sized_for} pods, but the "
        f"node accepts {accepted}, for which the same formula gives {format_bytes(sizing.needed)}.",
        f"Or lower `maxPods` to {sizing.sized_for} on a drained node.",
        changes=changes_to(settings, {"kubeReserved.memory": in_whole_mi(enough)})
        if reserve.running
        else (change_of_total(reserve.node, MEMORY, sizing.needed - reserved),),
    )


def reserve_nearly_used(assessment: Assessment) -> Finding | None:
    """A reserve that is enforced as a cgroup limit is nearly used up."""
    running, pressure = assessment.reserve.running, assessment.pressure
    if running is None or pressure is None or not (running.enforces_kube_reserved or running.enforces_system_reserved):
        return None
    for setting, who, limit, used in _enforced(running, pressure.stats):
        if limit and used >= _NEARLY_USED * limit:
            fits = used * _MARGIN <= MOST_RESERVED * assessment.node.capacity.get(MEMORY, 0)
            return Finding(
                "reserve_nearly_used",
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


def unreadable_field(reserve: Reserve) -> Finding | None:
    """A quantity in the Node's status could not be read."""
    problems = reserve.node.problems
    if not problems:
        return None
    named = ". ".join(problems[:_PROBLEMS_NAMED])
    more = f" (and {len(problems) - _PROBLEMS_NAMED} more)" if len(problems) > _PROBLEMS_NAMED else ""
    return Finding(
        "unreadable_field",
        "info",
        f"Figures are left out because the Node could not be read in full: {named}{more}.",
        "Correct the value in the saved file, or find what writes it to the Node's status.",
    )
