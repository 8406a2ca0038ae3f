"""What `check` found, in each of its formats, and the exit code that follows."""

import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from kube_headroom.assessment.state import State
from kube_headroom.cli.ask import ask
from kube_headroom.cli.caveats import with_caveats
from kube_headroom.cli.terminal import make_console, show, show_json
from kube_headroom.errors import HeadroomError
from kube_headroom.report.blocks import Note, Section, Table
from kube_headroom.report.check import Check, check_data, join_shards
from kube_headroom.report.findings import more
from kube_headroom.report.gaps import Gap, gap_entries
from kube_headroom.report.incidents import last_day
from kube_headroom.report.overview import counted_state
from kube_headroom.report.totals import totals_section
from kube_headroom.sources.options import Access
from kube_headroom.text import count

TERMINAL_ROWS = 20

_FAILING = {"info": ("info", "warning"), "warning": ("warning",), "never": ()}


def default_limit() -> int:
    """A terminal gets so few rows that the answer does not scroll far away."""
    return TERMINAL_ROWS if make_console(sys.stdout).is_terminal else 0


@dataclass
class CheckReport:
    check: Check
    source: str  # empty for one look
    doubts: str  # what the exporter's answer lacks
    whose: str = "Cluster"
    unreadable: str = ""  # the first Node that is
    no_pods: str = ""
    idle_policy: str = ""
    missing: dict[str, object] = field(default_factory=dict)  # the incidents of nodes that the files do not hold
    without_node: list[Section] = field(default_factory=list)  # all there is to show, if they hold none

    def __post_init__(self) -> None:
        if self.doubts:
            self.check.gaps.insert(0, Gap("all that the exporter should know", self.doubts))

    def print_table(self, limit: int) -> None:
        check = self.check
        partial = (
            "Some of the cluster was not read; see below." if self.doubts or self.no_pods or self.unreadable else ""
        )
        answers = with_caveats(check.answers, one_look=check.measured and not self.source, partial=partial)
        if check.unanswered:
            how = "`kube-headroom explain NODE` gives this for each."
            answers.append(Note(f"{check.unanswered:,} more. {how}", "quiet"))
        if check.incidents or self.source:  # one look knows too little to say that there were none
            listing = " `kube-headroom incidents` lists them." if check.incidents else ""
            answers.append(Note(last_day(check.incidents) + listing, "warning" if check.incidents else "quiet"))
        table = Table(check.table.columns, check.table.rows[: limit or None])
        notes = [*check.notes, *([f"From {self.source}."] if self.source else [])]
        show(
            self.without_node
            or [
                Section("", answers),
                Section("", [table, *more(len(check.keys), limit, "--limit 0 lists all nodes.")]),
                Section("Not read", gap_entries(check.gaps)),
                *check.sections,
                totals_section(check.totals_rows, self.whose),
                Section("", [*(Note(note, "quiet") for note in notes), self._tally()]),
            ]
        )

    def print_json(self) -> None:
        missing = {"missingNodes": self.missing} if self.missing else {}
        show_json(check_data(self.check) | {"source": self.source or None} | missing)

    def exit_code(self, fail_on: str, *, strict: bool) -> int:
        """A node whose use could not be read may be the one that has run out, so that is no pass."""
        check = self.check
        if self.unreadable:
            raise HeadroomError(self.unreadable)
        # Events only add to what pods show, and need a right of their own.
        if strict and (gap := next((each for each in check.gaps if each.what != "events"), None)):
            raise HeadroomError(f"could not read {gap.what}: {gap.detail}")
        if strict and self.idle_policy:
            raise HeadroomError(f"the policy applies to none of these nodes: {self.idle_policy}")
        # These are bad even where no finding says so, as in a shortage whose cause has just been killed.
        bad = State.NOT_READY in check.states or (self.source and State.NEAR_EVICTION in check.states)
        if (check.severities | ({"warning"} if bad else set())).intersection(_FAILING[fail_on]):
            return 1
        if self.no_pods or self.doubts:
            raise HeadroomError(self.no_pods or self.doubts)
        if check.states and check.blind:
            raise HeadroomError("no kubelet could be read; to check without them, pass --kubelet-access off")
        if fail_on != "never" and (gap := next((each for each in check.gaps if "summary" in each.what), None)):
            raise HeadroomError(f"could not read {gap.what}: {gap.detail}")
        return 0

    def _tally(self) -> Note:
        """The last line is the one that stays on the screen."""
        check, states = self.check, Counter(self.check.states)
        followed = bool(self.source)
        parts = [f"{states[state]:,} {counted_state(state, sees_growth=followed)}" for state in State if states[state]]
        if virtual := len(check.keys) - len(check.states):
            parts.append(f"{virtual:,} virtual")
        text = f"{count(len(check.keys), 'node')}: {', '.join(parts)}."
        if warnings := sum(finding.severity == "warning" for finding in check.about_cluster):
            text += f" {count(warnings, 'warning')} about other objects."
        return Note(text + (" Not everything could be read." if check.gaps else ""), "strong")


def asked_report(
    access: Access, paths: list[Path] | None, sort: str, rows: int | None, down: list[str]
) -> CheckReport | None:
    asked = ask(access, paths, "check", Check, {"sort": sort, "limit": "" if rows is None else str(rows)}, down)
    return CheckReport(join_shards(asked.replies), asked.source, " ".join(asked.doubts)) if asked else None
