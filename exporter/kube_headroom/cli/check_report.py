"""What `check` found, in each of its formats, and the exit code that follows."""

import sys

from kube_headroom.assessment.state import State
from kube_headroom.audit import Audit
from kube_headroom.checks.registry import cluster_findings
from kube_headroom.cli.look import Seen
from kube_headroom.cli.messages import print_error
from kube_headroom.cli.terminal import make_console, show, show_json
from kube_headroom.errors import HeadroomError
from kube_headroom.model.finding import Severity
from kube_headroom.model.owner import FOREGROUND
from kube_headroom.report import data
from kube_headroom.report.answer import at_risk, cluster_answers
from kube_headroom.report.blocks import Answer, Block, Note, Section, outline
from kube_headroom.report.deletions import owner_lines
from kube_headroom.report.explanation import INFO, NO_FORECAST
from kube_headroom.report.findings import finding_entries, grouped_findings, more
from kube_headroom.report.gaps import gap_entries, kubelet_gaps, listing_gaps
from kube_headroom.report.ordering import unread, worst_first
from kube_headroom.report.overview import counted_state, node_table, state_counts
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
        self._nodes = worst_first(audit.assessments.values(), sort)
        self._real = [each for each in self._nodes if not each.virtual]
        self._cluster_findings = cluster_findings(seen.cluster)
        faults = {each.node.name: each.endpoints for each in self._nodes}
        self._gaps = [*listing_gaps(seen.unread, seen.problems), *kubelet_gaps(faults)]

    def print_table(self, limit: int | None) -> None:
        """Without a limit, a terminal gets so few rows that the answer does not scroll far away."""
        nodes, everyone = self._nodes, len(self._seen.cluster.nodes)
        if limit is None:
            limit = TERMINAL_ROWS if make_console(sys.stdout).is_terminal else 0
        table = node_table(nodes[: limit or None], self._sort)
        answers = cluster_answers(worst_first(nodes), ANSWERS, complete="pods" not in self._seen.unread)
        unanswered = more(sum(map(at_risk, self._real)), ANSWERS, "`kube-headroom explain NODE` gives this for each.")
        whose = "Cluster" if len(nodes) == everyone else f"The {len(nodes):,} selected of {everyone:,} nodes"
        no_forecast = [Note(NO_FORECAST, "quiet")] * any(each.nearest for each in nodes)
        show(
            [
                Section("", [*answers, *unanswered]),
                Section("", [table, *more(len(nodes), limit, "--limit 0 lists all nodes.")]),
                Section("Not read", gap_entries(self._gaps)),
                Section("Warnings", self._findings("warning", answers)),
                Section("Stuck deletions", outline(owner_lines(self._seen.cluster))),
                Section(INFO, self._findings("info", answers)),
                totals_section(nodes, whose),
                Section("", [*self._limits(), *no_forecast, self._tally()]),
            ]
        )

    def print_json(self) -> None:
        show_json(
            {
                "version": data.VERSION,
                "complete": not self._gaps,
                "notRead": self._gaps,
                "notes": [note.text for note in self._limits()],
                "totals": cluster_totals(self._nodes),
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
        if strict and self._policy_is_idle():
            raise HeadroomError(f"the policy applies to none of these nodes: {self._why_idle()}")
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
        parts = [f"{number:,} {counted_state(state)}" for state, number in state_counts(self._nodes).items()]
        parts += [f"{len(self._nodes) - len(self._real):,} virtual"] * (len(self._real) < len(self._nodes))
        text = f"{count(len(self._nodes), 'node')}: {', '.join(parts)}."
        if warnings := sum(finding.severity == "warning" for finding in self._cluster_findings):
            text += f" {count(warnings, 'warning')} about other objects."
        return Note(text + " Not everything could be read." * bool(self._gaps), "strong")

    def _limits(self) -> list[Note]:
        """What the input never held, as opposed to what failed."""
        without = {
            "kubelet data (use, thresholds, settings)": [
                not (each.pressure or each.reserve.running or unread(each)) for each in self._real
            ],
            "pods (requests, limits)": [each.load is None and not self._seen.unread for each in self._real],
            "labels (some formulas test a role or an instance type)": [not each.node.labels for each in self._real],
            "a profile or anything else to compare with": [not each.reserve.bases for each in self._real],
        }
        notes = [f"{count(sum(nodes), 'node')} without {what}." for what, nodes in without.items() if any(nodes)]
        notes += self._audit.policy.notes()
        if self._policy_is_idle():
            notes.append(f"The policy applies to none of these nodes: {self._why_idle()}.")
        owners = (self._seen.cluster.owners or {}).values()
        if waiting := sum(each.held_by == FOREGROUND and not each.dependents_known for each in owners):
            lacking = "without all the pods and workloads that they may wait for"
            notes.append(f"{count(waiting, 'owner')} in deletion cannot be fully judged {lacking}.")
        if skipped := self._seen.skipped:
            notes.append(f"Skipped {count(len(skipped), 'file')} with nothing to check, such as {skipped[0]}.")
        if self._seen.saved:
            notes += self._namespace_notes()
        return [Note(note, "quiet") for note in notes]

    def _policy_is_idle(self) -> bool:
        followed = any(each.reserve.expectation.from_user for each in self._nodes)
        return self._audit.policy.has_own_profiles and not followed

    def _why_idle(self) -> str:
        if self._audit.policy.overlays.all:
            return "its files name other nodes"
        return "a profile needs a recommend rule or --profile"

    def _namespace_notes(self) -> list[str]:
        """kubectl saves one namespace unless told otherwise, and dumps add only the platform's own."""
        namespaces = {pod.namespace for pods in self._seen.cluster.pods.values() for pod in pods.values()}
        of_users = [name for name in namespaces if not name.startswith(("kube-", "openshift"))]
        if not namespaces or len(of_users) > 1 or (len(self._nodes) == 1 and self._nodes[0].pressure):
            return []
        where = (
            f"the namespace {min(namespaces)}"
            if len(namespaces) == 1
            else " or ".join([*of_users, "a system namespace"])
        )
        return [f"Every pod is in {where}, so requests may be too low. Were they saved with --all-namespaces?"]
