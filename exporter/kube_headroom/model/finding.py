"""What a check reports."""

from typing import Literal

from msgspec import Struct

Severity = Literal["info", "warning"]


class Finding(Struct, frozen=True):
    check: str
    severity: Severity
    message: str  # what is wrong, with the numbers
    fix: str  # the setting to change
    subject: str = ""  # the object that a cluster-wide finding is about
