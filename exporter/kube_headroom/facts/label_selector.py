"""Kubernetes label selectors, for MachineConfigPools and for --selector."""

from collections.abc import Mapping

from msgspec import Struct


# Both keep the API's shape, so they are decoded directly.
class Requirement(Struct, frozen=True, omit_defaults=True):
    key: str = ""
    operator: str = ""
    values: tuple[str, ...] | None = None

    def holds(self, labels: Mapping[str, str]) -> bool:
        """One that Kubernetes calls invalid, such as NotIn with no values, never holds."""
        if self.values:
            return self.operator == ("In" if labels.get(self.key) in self.values else "NotIn")
        return self.operator == ("Exists" if self.key in labels else "DoesNotExist")


class LabelSelector(Struct, frozen=True, omit_defaults=True, rename="camel"):
    match_labels: dict[str, str] | None = None
    match_expressions: tuple[Requirement, ...] | None = None

    def selects(self, labels: Mapping[str, str]) -> bool:
        """An empty selector selects nothing here, unlike in most of Kubernetes."""
        equal, requirements = self.match_labels or {}, self.match_expressions or ()
        return (
            bool(equal or requirements)
            and equal.items() <= labels.items()
            and all(each.holds(labels) for each in requirements)
        )
