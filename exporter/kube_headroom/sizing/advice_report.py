"""Advice in words, with the settings for each pool and what they would cost today."""

from msgspec import to_builtins

from kube_headroom.report.blocks import Block, Cell, Code, Column, Entry, Note, Section, Table
from kube_headroom.report.data import Data
from kube_headroom.report.plan import cost_entries
from kube_headroom.report.plan_data import cost_data
from kube_headroom.sizing.advice import LARGEST_SHARE, Advice, PoolAdvice
from kube_headroom.sizing.vetting import Vetted
from kube_headroom.text import count, printable, some, yaml_comments
from kube_headroom.units.age import format_age
from kube_headroom.units.resources import MEMORY
from kube_headroom.wording.figures import RESOURCE_NAMES, UNKNOWN, amount_text, pool_title, share

_DAY = 86400
_DRIFT = "Once the settings are in effect, give their file to --policy, so that they do not count as drift."
_TO_TRY = "Give the --context of Prometheus's cluster or a fresh snapshot of it, with kubelets that can be read."


def advice_sections(advice: Advice, vetted: dict[str, Vetted]) -> list[Section]:
    method = (
        f"Each reserve is the peak use of the pool's busiest node in the last {format_age(advice.window_seconds)}, "
        f"plus a margin of {advice.margin_percent}%. For CPU the peak is the highest mean over "
        f"{format_age(advice.step_seconds)}. The memory threshold covers the fastest rise within a minute."
    )
    notes = [Note(method), *(Note(f"Prometheus warns: {warning}", "warning") for warning in advice.warnings)]
    if max(pool.history_seconds for pool in advice.pools) < _DAY:
        notes.append(Note("The history is shorter than a day, so it may miss the daily peak.", "warning"))
    if any(each.text for each in vetted.values()):
        notes.append(Note(_DRIFT))
    return [
        Section("", notes),
        *(_pool(pool, vetted.get(pool.pool), advice.window_seconds) for pool in advice.pools),
        _cluster(advice),
    ]


def advice_data(advice: Advice, vetted: dict[str, Vetted]) -> Data:
    data: Data = to_builtins(advice)
    for pool in (each for each in data["pools"] if each["pool"] in vetted):
        seen = vetted[pool["pool"]]
        costs = [
            {"node": each.before.node.name} | cost_data(cost) for each in seen.plan.previews for cost in each.costs
        ]
        pool |= {
            "settings": seen.text or None,
            "verdict": seen.verdict,
            "costs": [*costs, *map(cost_data, seen.plan.costs())],
            "notVetted": seen.unjudged,
        }
    return data


def settings_file(advice: Advice, vetted: dict[str, Vetted]) -> str:
    """Only the settings, with whatever must be known beforehand as comments."""
    documents = []
    for pool in advice.pools:
        seen, lines = vetted.get(pool.pool), [pool_title(pool.pool)]
        for block in _pool(pool, seen, advice.window_seconds).blocks:
            if isinstance(block, Entry):
                lines += [f"{block.title}. {block.cases[0].text}", *block.fixes]
            elif isinstance(block, Note):
                lines.append(block.text)
        documents.append(yaml_comments(map(printable, lines)) + (seen.text if seen else ""))
    return "---\n".join(documents)


def _pool(pool: PoolAdvice, vetted: Vetted | None, window: int) -> Section:
    title = f"{pool_title(pool.pool)}: {count(pool.nodes, 'node')} now, {format_age(pool.history_seconds)} of history"
    if pool.unmeasured and not pool.peak:
        cause = f"Use is missing for too much of the window on {some(pool.unmeasured)}"
        return Section(title, [Note(f"No advice. {cause}. `check` tells why a kubelet cannot be read.", "warning")])
    if not pool.peak:
        return Section(
            title, [Note(f"Too little history of system use: half of {format_age(window)} is needed.", "warning")]
        )
    rows: list[list[Cell | str]] = []
    for resource in pool.advised.get("systemReserved", ()):
        peak, advised = (sum(each[resource] for each in by.values()) for by in (pool.peak, pool.advised))
        now = " to ".join(dict.fromkeys(amount_text(resource, each) for each in pool.reserved_now.get(resource, ())))
        figures = [amount_text(resource, peak), amount_text(resource, advised), now or UNKNOWN]
        rows.append([RESOURCE_NAMES[resource], *figures, _change(resource, pool.allocatable_change.get(resource))])
    if pool.fastest_growth is not None:
        now = " to ".join(dict.fromkeys(amount_text(MEMORY, each) for each in pool.threshold_now or ()))
        threshold = amount_text(MEMORY, pool.memory_threshold) if pool.memory_threshold else "as it is"
        rows.append(["Threshold", f"{amount_text(MEMORY, pool.fastest_growth)}/min", threshold, now or UNKNOWN, ""])
    numbers = [Column(title, numeric=True) for title in ("Peak", "Advised", "Now")]
    columns = [Column("A node's"), *numbers, Column("The pool's allocatable")]
    blocks: list[Block] = [Table(columns, rows), *_vetting(pool, vetted)] if vetted else []
    if pool.unmeasured:
        gap = f"Use is missing for a time on {some(pool.unmeasured)}, so the pool needs at least this much."
        blocks.insert(0, Note(gap, "warning"))
    if pool.leaking:
        leak = f"Use outside pods keeps growing on {some(pool.leaking)}, and no reserve holds a leak. Find the process."
        blocks.append(Note(f"Memory: no advice. {leak}", "warning"))
    return Section(title, [*blocks, *(_too_large(pool, resource) for resource in pool.too_large_for)])


def _too_large(pool: PoolAdvice, resource: str) -> Note:
    peak = amount_text(resource, sum(each[resource] for each in pool.peak.values()))
    smallest = amount_text(resource, pool.too_large_for[resource])
    return Note(
        f"{RESOURCE_NAMES[resource]}: no advice. The peak of {peak} plus the margin is over "
        f"{LARGEST_SHARE[resource]:.0%} of the smallest node's {smallest}. Find what uses it, or use larger nodes.",
        "warning",
    )


def _change(resource: str, change: int | None) -> Cell:
    if not change:
        return Cell("unknown" if change is None else "stays")
    return Cell(
        f"{amount_text(resource, abs(change))} {'gained' if change > 0 else 'lost'}",
        "good" if change > 0 else "warning",
    )


def _vetting(pool: PoolAdvice, vetted: Vetted) -> list[Block]:
    if not vetted.text:
        why = f"Not tried on {some(vetted.unjudged)}" if vetted.unjudged else "There is no node to try it on"
        return [Note(f"{why}, so do not apply this yet. {_TO_TRY if vetted.unjudged else ''}".strip(), "warning")]
    costs = cost_entries(vetted.plan)
    blocks: list[Block] = [Note(" ".join(vetted.notes), "warning")] if vetted.notes else []
    if vetted.unjudged:
        text = f"Not tried on {some(vetted.unjudged)}, for lack of figures. Preview it with `kube-headroom plan`."
        blocks.append(Note(text, "warning"))
    elif not costs:
        blocks.append(Note("At today's use and requests, this costs no pod.", "good"))
    if pool.memory_threshold and (pool.fastest_growth or 0) > pool.memory_threshold:
        blocks.append(
            Note("Use has risen faster than this threshold covers, so give such pods memory limits.", "warning")
        )
    return [*blocks, *costs, Code(vetted.text.splitlines())]


def _cluster(advice: Advice) -> Section:
    memory = advice.memory
    needs = (
        ("pods' working set", "pods", "podsWithMargin", "allocatable"),
        ("requests", "requests", "requests", "allocatable"),
        ("nodes' working set", "whole", "wholeWithMargin", "capacity"),
    )
    rows = [
        [
            label,
            *(amount_text(MEMORY, memory.get(name)) for name in (peak, needed, has)),
            share(memory.get(needed), memory.get(has)),
            f"of {has}",
        ]
        for label, peak, needed, has in needs
    ]
    numbers = [Column(title, numeric=True) for title in ("Peak", "Needs", "Has now", "")]
    blocks: list[Block] = [Table([Column("Judged by"), *numbers, Column("")], rows)]
    unmeasured = [name for pool in advice.pools for name in pool.unmeasured]
    for what, names in (("Use is", unmeasured), ("Requests are", advice.without_requests)):
        if names:
            blocks.append(Note(f"{what} missing for {some(names)}, so the real peak may be higher.", "warning"))
    if "podsWithMargin" in memory and "requests" in memory:
        by_use, by_requests = memory["podsWithMargin"], memory["requests"]
        text = f"The cluster needs {amount_text(MEMORY, max(by_use, by_requests))} of allocatable memory"
        if not advice.complete:
            blocks.append(Note(f"{text} at the least."))
        elif by_requests > by_use:
            blocks.append(Note(f"{text} to fit its requests; {amount_text(MEMORY, by_use)} would hold what pods use."))
        else:
            blocks.append(Note(f"{text} to hold what pods use, margin included. Their requests ask for less."))
    blocks.append(Note("Add room for the loss of a node, and for pods that do not pack evenly.", "quiet"))
    return Section("The cluster's memory", blocks)
