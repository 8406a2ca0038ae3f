"""Findings of one check on several nodes."""

from msgspec.structs import replace

from kube_headroom.assessment.finding import Finding
from kube_headroom.cli.terminal import show
from kube_headroom.report.blocks import Section
from kube_headroom.report.findings import grouped_findings
from support.screens import Fleet


def printed(capsys, fixes):
    fleet = Fleet()
    nodes = [
        replace(
            fleet.audit.assessments[fleet.add("ok", f"n{number}")],
            findings=(Finding("overdue_pods", "warning", f"Case {number}.", fix),),
        )
        for number, fix in enumerate(fixes)
    ]
    show([Section("", grouped_findings(nodes, "warning", headline=""))])
    return [line.strip() for line in capsys.readouterr().out.splitlines() if line.strip().startswith(("Case", "Fix"))]


def test_each_fix_stands_beside_its_own_case(capsys):
    assert printed(capsys, ["A.", "B.", "A."]) == ["Case 0.", "Fix: A.", "Case 1.", "Fix: B.", "Case 2.", "Fix: A."]


def test_a_fix_for_all_is_said_once(capsys):
    assert printed(capsys, ["A."] * 4) == ["Case 0.", "Case 1.", "Case 2.", "Fix: A."]


def test_nodes_that_are_only_named_are_not_given_the_fix_of_others(capsys):
    assert "explain NODE" in printed(capsys, ["A.", "A.", "A.", "B."])[-1]
