"""What a check reports."""

from typing import Literal

from msgspec import Struct

from kube_headroom.assessment.workloads.fix import Blame
from kube_headroom.kubelet.change import Change

Severity = Literal["info", "warning"]


class Finding(Struct, frozen=True):
    check: str
    severity: Severity
    message: str  # what is wrong, with the numbers
    fix: str  # what to do, besides `changes`; show it through change/fixes.py, which tries those first
    subject: str = ""  # the object that a cluster-wide finding is about
    changes: tuple[Change, ...] = ()
    blamed: tuple[Blame, ...] = ()  # their fixes come before `fix`
    commands: tuple[str, ...] = ()  # what cannot wait, which puts `fix` first; later also those of the fixes
