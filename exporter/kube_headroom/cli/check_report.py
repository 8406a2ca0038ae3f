"""What `check` found, in each of its formats, and the exit code that follows."""

import sys

from kube_headroom.assessment.cluster import ClusterAssessment
from kube_headroom.assessment.finding import Severity
from kube_headroom.assessment.state import State
from kube_headroom.audit import Audit
from kube_headroom.checks.registry import cluster_findings
from kube_headroom.cli.input_notes import idle_policy, input_notes
from kube_headroom.cli.look import Seen
from kube_headroom.cli.messages import print_error
from kube_headroom.cli.terminal import make_console, show, show_json
from kube_headroom.errors import HeadroomError
from kube_headroom.report import data
from kube_headroom.report.answer import at_risk, cluster_answers
from kube_headroom.report.blocks import Answer, Block, Note, Section, outline
from kube_headroom.report.deletions import owner_lines
from kube_headroom.report.explanation import INFO, NO_FORECAST
from kube_headroom.report.findings import finding_entries, grouped_findings, more
from kube_headroom.report.gaps import gap_entries, kubelet_gaps, listing_gaps
from kube_headroom.report.ordering import sorted_by, unread
from kube_headroom.report.overview import counted_state, node_table
from kube_headroom.report.totals import cluster_totals, totals_section
from kube_headroom.text import count

ANSWERS = 3
TERMINAL_ROWS = 20

_FAILING = {"info": ("info", "warning"), "warning": ("warning",), "never": ()}


class CheckReport:
    def __init__(self, seen: Seen, audit: Audit, sort: str) -> None:
        self._seen = seen
        self._audit = audit
        self._sort = sort
        self._cluster = ClusterAssessment(audit.assessments.values())
        self._nodes = sorted_by(self._cluster.nodes, sort)
        self._real = self._cluster.real_nodes
        self._cluster_findings = cluster_findings(seen.cluster)
        faults = {each.node.name: each.endpoints for each in self._nodes}
        self._gaps = [*listing_gaps(seen.unread, seen.problems), *kubelet_gaps(faults)]

    def print_table(self, limit: int | None) -> None:
        """Without a limit, a terminal gets so few rows that the answer does not scroll far away."""
        nodes, everyone = self._nodes, len(self._seen.cluster.nodes)
        if limit is None:
            limit = TERMINAL_ROWS if make_console(sys.stdout).is_terminal else 0
        table = node_table(nodes[: limit or None], self._sort)
        complete = "pods" not in self._seen.unread and not self._seen.problems
        answers = cluster_answers(self._cluster, ANSWERS, complete=complete)
        unanswered = more(sum(map(at_risk, self._real)), ANSWERS, "`kube-headroom explain NODE` gives this for each.")
        whose = "Cluster" if len(nodes) == everyone else f"The {len(nodes):,} selected of {everyone:,} nodes"
        notes = [Note(note, "quiet") for note in input_notes(self._seen, self._audit)]
        no_forecast = [Note(NO_FORECAST, "quiet")] * any(each.nearest for each in nodes)
        show(
            [
                Section("", [*answers, *unanswered]),
                Section("", [table, *more(len(nodes), limit, "--limit 0 lists all nodes.")]),
                Section("Not read", gap_entries(self._gaps)),
                Section("Warnings", self._findings("warning", answers)),
                Section("Stuck deletions", outline(owner_lines(self._seen.cluster))),
                Section(INFO, self._findings("info", answers)),
                totals_section(self._cluster, whose),
                Section("", [*notes, *no_forecast, self._tally()]),
            ]
        )

    def print_json(self) -> None:
        show_json(
            {
                "version": data.VERSION,
                "complete": not self._gaps,
                "notRead": self._gaps,
                "notes": input_notes(self._seen, self._audit),
                "totals": cluster_totals(self._cluster),
                "clusterFindings": [data.finding_data(finding) for finding in self._cluster_findings],
                "nodes": [data.node_data(each) for each in self._nodes],
            }
        )

    def print_metrics(self) -> None:
        from kube_headroom.metrics.exposition import render_audit

        sys.stdout.buffer.write(render_audit(self._audit))
        sys.stdout.buffer.flush()
        for gap in listing_gaps(self._seen.unread, ()):  # no series says so
            print_error(f"{gap.what} could not be read: {gap.detail}")

    def exit_code(self, fail_on: str, *, strict: bool) -> int:
        """A cluster that was seen only in part passes only if the part that is missing is some of its kubelets."""
        if self._seen.problems:
            raise HeadroomError(self._seen.problems[0])
        # Events only add to what pods show, and need a right of their own.
        if strict and (gap := next((each for each in self._gaps if each.what != "events"), None)):
            raise HeadroomError(f"could not read {gap.what}: {gap.detail}")
        if strict and (idle := idle_policy(self._audit)):
            raise HeadroomError(f"the policy applies to none of these nodes: {idle}")
        findings = [*self._cluster_findings, *(finding for each in self._nodes for finding in each.findings)]
        severities = {finding.severity for finding in findings}
        if any(each.state is State.NOT_READY for each in self._real):  # the one bad state that has no finding
            severities.add("warning")
        if severities.intersection(_FAILING[fail_on]):
            return 1
        if "pods" in self._seen.unread:
            raise HeadroomError(f"could not list pods: {self._seen.unread['pods']}")
        if self._real and all(unread(each) and not (each.pressure or each.reserve.running) for each in self._real):
            raise HeadroomError("no kubelet could be read; to check without them, pass --kubelet-access off")
        return 0

    def _findings(self, severity: Severity, answers: list[Answer]) -> list[Block]:
        about_cluster = finding_entries(each for each in self._cluster_findings if each.severity == severity)
        return [*grouped_findings(self._nodes, severity, headline=answers[0].node), *about_cluster]

    def _tally(self) -> Note:
        """The last line is the one that stays on the screen."""
        parts = [f"{number:,} {counted_state(state)}" for state, number in self._cluster.state_counts.items()]
        parts += [f"{len(self._nodes) - len(self._real):,} virtual"] * (len(self._real) < len(self._nodes))
        text = f"{count(len(self._nodes), 'node')}: {', '.join(parts)}."
        if warnings := sum(finding.severity == "warning" for finding in self._cluster_findings):
            text += f" {count(warnings, 'warning')} about other objects."
        return Note(text + " Not everything could be read." * bool(self._gaps), "strong")
