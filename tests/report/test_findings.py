"""Findings of one check on several nodes."""

import pytest
from msgspec.structs import replace

from kube_headroom.assessment.finding import Finding
from kube_headroom.assessment.state import State
from kube_headroom.cli.terminal import show
from kube_headroom.kubelet.change import Change
from kube_headroom.report.blocks import Section
from kube_headroom.report.findings import fix_text_among, grouped_findings
from support.screens import Fleet, fleet_of


def printed(capsys, fixes):
    fleet = Fleet()
    nodes = [
        replace(
            fleet.audit.assessments[fleet.add("ok", f"n{number}")],
            findings=(Finding("overdue_pods", "warning", f"Case {number}.", fix),),
        )
        for number, fix in enumerate(fixes)
    ]
    show([Section("", list(grouped_findings(nodes, "warning", headline="")))])
    return [line.strip() for line in capsys.readouterr().out.splitlines() if line.strip().startswith(("Case", "Fix"))]


def test_each_fix_stands_beside_its_own_case(capsys):
    assert printed(capsys, ["A.", "B.", "A."]) == ["Case 0.", "Fix: A.", "Case 1.", "Fix: B.", "Case 2.", "Fix: A."]


def test_a_fix_for_all_is_said_once(capsys):
    assert printed(capsys, ["A."] * 4) == ["Case 0.", "Case 1.", "Case 2.", "Fix: A."]


def test_nodes_that_are_only_named_are_not_given_the_fix_of_others(capsys):
    assert "explain NODE" in printed(capsys, ["A.", "A.", "A.", "B."])[-1]


@pytest.mark.parametrize("full", [0, 1])
def test_alike_nodes_share_a_fix_but_a_full_one_among_them_keeps_its_own(full):
    """The full node has 700Mi free, and the others nearly 6Gi."""
    finding = Finding(
        "near_eviction", "info", "", "", changes=(Change("evictionHard.memory.available", "100Mi", "1Gi"),)
    )
    fleet = fleet_of(*["ok"] * 15, *["near_eviction"] * full, *["ok"] * 15)
    nodes = [replace(each, findings=(finding,), state=State.OK) for each in fleet.audit.assessments.values()]
    text = fix_text_among(nodes)
    fixes = [text(each, finding) for each in nodes]
    assert all("`evictionHard.memory.available` is 100Mi; set it to 1Gi." in each for each in fixes)
    assert [place for place, each in enumerate(fixes) if each.startswith("First ")] == [15] * full
