"""What `plan` found: each pool before beside after, then what the change would cost."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from kube_headroom.assessment.node import Assessment
from kube_headroom.change.costs import DRIFT_CHECKS, GRAVE, Cost, CostKind, amount_to_free, most_to_free
from kube_headroom.change.plan import PoolPlan, Verdict, verdict_of
from kube_headroom.change.preview import Preview
from kube_headroom.facts.threshold import RESOURCE_OF, SIGNALS
from kube_headroom.report.blocks import Block, Case, Cell, Column, Entry, Note, Section, Table, Tone
from kube_headroom.report.findings import CASES_SHOWN, case
from kube_headroom.report.gaps import Gap, gap_entries
from kube_headroom.text import count, listed
from kube_headroom.units.resources import CPU, MEMORY, PODS, RESOURCES, STORAGE, format_bytes
from kube_headroom.wording.figures import UNKNOWN, amount_text, figure, pool_title, share

_WORDS = {MEMORY: "memory", CPU: "CPU", STORAGE: "ephemeral storage", PODS: "pods"}
_TITLES = {
    CostKind.PLATFORM_REFUSES: "The platform would refuse the file",
    CostKind.KUBELET_REFUSES: "The kubelet would not start",
    CostKind.CGROUP_BELOW_USE: "The pods' cgroup would lie below its use",
    CostKind.NOT_ADMITTED: "Running pods would not be admitted again",
    CostKind.THRESHOLD_MET: "A threshold would be met",
    CostKind.POOL_TOO_SMALL: "The nodes could no longer hold their requests",
    CostKind.PID_LIMIT_BELOW_USE: "Pods would meet their limit of processes",
    CostKind.GUARD_LOST: "A signal would lose its guard",
    CostKind.NEAR_EVICTION: "Eviction would be near",
    CostKind.NEW_WARNING: "The check {} would warn",
}
_DRAIN = "Drain each node before its kubelet restarts."
# The other kinds say how much to free, or give their finding's fix.
_FIXES = {
    CostKind.PLATFORM_REFUSES: "Correct the file.",
    CostKind.KUBELET_REFUSES: "Correct the file.",
    CostKind.CGROUP_BELOW_USE: _DRAIN,
    CostKind.NOT_ADMITTED: _DRAIN,
    CostKind.POOL_TOO_SMALL: "Add nodes first, or lower requests.",
    CostKind.PID_LIMIT_BELOW_USE: "Set a higher podPidsLimit.",
    CostKind.GUARD_LOST: "List every signal in evictionHard; one that is left out is off.",
}

Row = list[Cell | str]


def plan_sections(
    pools: Sequence[PoolPlan], notes: Sequence[str], gaps: Sequence[Gap], verdict: Verdict
) -> list[Section]:
    previews = [each for pool in pools for each in pool.previews]
    return [
        Section("", [Note(note, "quiet") for note in notes]),
        *(Section(_title(pool), [*_tables(pool), *_readings(pool), *cost_entries(pool)]) for pool in pools),
        Section("Not judged", [*_unknowns(previews), *gap_entries(gaps)]),
        Section("", [_verdict(previews, verdict)]),
    ]


def _title(pool: PoolPlan) -> str:
    others = f", and {len(pool.others):,} that the file does not name" if pool.others else ""
    return f"{pool_title(pool.name)}: {count(len(pool.previews), 'node')}{others}"


def _tables(pool: PoolPlan) -> list[Block]:
    judged = [each for each in pool.previews if each.after]
    if not any(each.changes for each in judged):
        return [Note("No setting changes.")] if judged else []
    before, after = [each.before for each in judged], [each.after for each in judged if each.after]
    rows = [*_settings(judged), *_allocatable(before, after), *_requests(pool), *_headroom(before, after)]
    return [Table([Column(""), Column("Before", numeric=True), Column("After", numeric=True)], rows)]


def _readings(pool: PoolPlan) -> list[Note]:
    return [Note(text) for text in dict.fromkeys(each.note for each in pool.previews if each.note)][:CASES_SHOWN]


def _row(label: str, before: str, after: str, tone: Tone = "") -> Row:
    plain: Tone = "quiet" if before == after else ""
    return [Cell(label, plain, depth=1), Cell(before, plain), Cell(after, tone or plain or "strong")]


def _under(heading: str, rows: list[Row]) -> list[Row]:
    return [[heading, "", ""], *rows] if rows else []


def _settings(previews: Sequence[Preview]) -> list[Row]:
    def shown(values: set[str]) -> str:
        return " or ".join(sorted(values)) if len(values) <= 2 else "various"

    before: defaultdict[str, set[str]] = defaultdict(set)
    after: defaultdict[str, set[str]] = defaultdict(set)
    for change in (change for each in previews for change in each.changes):
        before[change.setting].add(change.now or "not set")
        after[change.setting].add(change.value or "not set")
    return _under("Settings", [_row(setting, shown(before[setting]), shown(after[setting])) for setting in before])


def _allocatable(before: list[Assessment], after: list[Assessment]) -> list[Row]:
    def span(nodes: list[Assessment], resource: str) -> str:
        sizes = [each.node.allocatable[resource] for each in nodes if resource in each.node.allocatable]
        return " to ".join(dict.fromkeys(amount_text(resource, end(sizes)) for end in (min, max))) if sizes else UNKNOWN

    rows = [_row(words, span(before, resource), span(after, resource)) for resource, words in _WORDS.items()]
    return _under("Allocatable on a node", rows)


def _requests(pool: PoolPlan) -> list[Row]:
    rows = []
    for resource in RESOURCES:
        if (room := pool.room(resource)) and room.requested and room.before != room.after:
            tone: Tone = "danger" if room.requested > room.after else ""
            before, after = share(room.requested, room.before), share(room.requested, room.after)
            rows.append(_row(_WORDS[resource], before, after, tone))
    return _under("Requested of all the nodes' allocatable", rows)


def _headroom(before: list[Assessment], after: list[Assessment]) -> list[Row]:
    def least(label: str, measure: Callable[[Assessment], int | None], show: Callable[[int], str]) -> Iterator[Row]:
        old, new = (
            min((size for each in nodes if (size := measure(each)) is not None), default=None)
            for nodes in (before, after)
        )
        if old is not None or new is not None:
            had, has = ("none" if each is None else show(each) for each in (old, new))
            yield _row(label, had, has, "danger" if (new or 0) < min(0, old or 0) else "")

    def of_signal(name: str, mode: str) -> Iterator[Row]:
        def measure(each: Assessment) -> int | None:
            signal = each.pressure.signals.get(name) if each.pressure else None
            return signal.headroom(mode) if signal and mode in signal.thresholds else None

        return least(f"{name}, soft" if mode == "soft" else name, measure, lambda size: figure(RESOURCE_OF[name], size))

    def gc_margin(each: Assessment) -> int | None:
        return each.pressure.image_gc.eviction_margin if each.pressure and each.pressure.image_gc else None

    rows = [row for name in SIGNALS for mode in ("hard", "soft") for row in of_signal(name, mode)]
    return _under("Least headroom on a node", [*rows, *least("from image GC to eviction", gc_margin, format_bytes)])


def cost_entries(pool: PoolPlan) -> list[Block]:
    found: defaultdict[tuple[CostKind, str], list[tuple[str, Cost]]] = defaultdict(list)
    for each in pool.previews:
        for cost in each.costs:
            found[cost.kind, cost.check].append((each.before.node.name, cost))
    entries: dict[tuple[CostKind, str], Block] = {key: _entry(*key, found[key]) for key in found}
    if of_pool := [Case(cost.text) for cost in pool.costs()]:
        title, fix = _TITLES[CostKind.POOL_TOO_SMALL], _FIXES[CostKind.POOL_TOO_SMALL]
        entries[CostKind.POOL_TOO_SMALL, ""] = Entry("cost", "danger", title, of_pool, [fix])
    return [entry for gravest in CostKind for (kind, _), entry in entries.items() if kind == gravest]


def _entry(kind: CostKind, check: str, costs: list[tuple[str, Cost]]) -> Entry:
    alike: defaultdict[str, list[str]] = defaultdict(list)
    for node, cost in sorted(costs, key=lambda pair: (-len(pair[1].pods), -sum(pair[1].to_free.values()))):
        alike[cost.finding.message if cost.finding else cost.text].append(node)
    cases = [case(text, alike[text], "") for text in list(alike)[:CASES_SHOWN]]
    if rest := list(dict.fromkeys(node for text in list(alike)[CASES_SHOWN:] for node in alike[text])):
        cases.append(case("Likewise, with other figures, which -o json gives.", rest, ""))
    title = f"{_TITLES[kind].format(check)}: {count(len({node for node, _ in costs}), 'node')}"
    return Entry("cost", "danger" if kind in GRAVE else "warning", title, cases, [_fix([cost for _, cost in costs])])


def _fix(costs: list[Cost]) -> str:
    if most := most_to_free(costs):
        amounts = listed(map(amount_to_free, most, most.values()))
        return f"First free {'up to ' if len(costs) > len(most) else ''}{amounts}, or hold back less."
    if (finding := costs[0].finding) is None:
        return _FIXES.get(costs[0].kind, "")
    if finding.check in DRIFT_CHECKS:
        return "If that is meant, give a policy that says so, or this same file, to --policy."
    further = listed(f"`{each.setting}` to {each.value}" for each in finding.changes) if finding.changes else ""
    return f"In the file, set {further}, and preview it again." if further else finding.fix or "Hold back less."


def _unknowns(previews: Sequence[Preview]) -> list[Block]:
    nodes: defaultdict[str, list[str]] = defaultdict(list)
    for each in previews:
        for reason in each.unknown:
            nodes[reason].append(each.before.node.name)
    if not nodes:
        return []
    cases = [case(f"{reason[0].upper()}{reason[1:]}.", names, "") for reason, names in nodes.items()]
    title = f"{count(sum(bool(each.unknown) for each in previews), 'node')} could not be judged in full"
    return [Entry("unknown", "warning", title, cases)]


def _verdict(previews: Sequence[Preview], verdict: Verdict) -> Note:
    nodes = count(len(previews), "node")
    if verdict == Verdict.HARMLESS:
        return Note(f"Harmless on {nodes}, at the use that was read.", "good")
    if verdict == Verdict.UNKNOWN:
        return Note("Could not tell. No cost was found in what could be judged.", "warning")
    harmed = sum(verdict_of([each]) == verdict for each in previews)
    pods = len({pod.uid for each in previews for cost in each.costs for pod in cost.pods})
    ends = f", where it could end {count(pods, 'pod')}" if pods else ""
    return Note(f"Harmful on {harmed:,} of {nodes}{ends}.", "danger")
