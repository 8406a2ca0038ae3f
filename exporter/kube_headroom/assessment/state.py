"""How a node is doing, in one word. Every screen orders and colours nodes by it."""

from enum import StrEnum


class State(StrEnum):
    """The worst comes first, and a node is in the first one that holds."""

    EVICTING = "evicting"
    NOT_READY = "not_ready"
    NEAR_EVICTION = "near_eviction"
    RECENT_INCIDENT = "recent_incident"
    WARNINGS = "warnings"
    NOT_MEASURED = "not_measured"
    OK = "ok"

    @property
    def words(self) -> str:
        return self.replace("_", " ")

    def in_words(self, *, sees_growth: bool) -> str:
        """One look shows that a node has room, but not whether it is losing that room."""
        return "not full" if self is State.OK and not sees_growth else self.words
