"""Events as kubectl prints them: under `describe`, and in the tables of `get events` and `events`."""

import re
from dataclasses import dataclass

from msgspec.structs import replace

from kube_headroom.facts.terminations import NodeEvent
from kube_headroom.sources.decode.event import EventObject, EventSource, Reference, to_event
from kube_headroom.units.notation import seconds_in

_AGE = r"(?:(?P<age>(?:\d{1,4}[ydhms]){1,2})|<\w+>)(?: \(x(?P<count>\d{1,9}) over \S+\))?"
_WHAT = r"(?P<type>Normal|Warning) (?P<reason>\w+)"
_UNDER_DESCRIBE = re.compile(rf"{_WHAT} {_AGE} [\w./-]+(?:, (?P<host>\S+))? (?P<message>.*)", re.ASCII)
_IN_A_TABLE = re.compile(
    rf"(?:(?P<namespace>[a-z0-9-]+) )?{_AGE} {_WHAT} (?P<kind>[\w.]+)/(?P<name>\S+) "
    # -o wide adds columns on both sides of the message.
    r"(?:spec\.\S+ )?(?:(?:kubelet|kernel-monitor), (?P<host>\S+) )?(?P<message>.*?)"
    r"(?: \S+ (?P<total>\d{1,9}) \S+\.[0-9a-f]{16})?",
    re.ASCII,
)


@dataclass
class EventRow:
    reason: str
    message: str
    about: Reference  # empty under `describe`, where the text above names the object
    host: str = ""
    count: int = 1
    age: float | None = None
    time: float | None = None
    is_warning: bool = True

    def to_event(self, node: str) -> NodeEvent:
        """Through the decoder of Event objects, which decides what is of interest."""
        about = self.about if self.about.name else Reference("Node", name=node)
        uid = f"{about.namespace}/{about.name} {self.reason} {self.age} {self.message}"  # the same in each file
        wire = EventObject(Reference(uid=uid), about, EventSource(node), reason=self.reason, message=self.message)
        return replace(to_event(wire), count=self.count, time=self.time, age=self.age)


def parse_event_row(line: str) -> EventRow | None:
    """The line has single spaces. Headings are not relied on, since `grep` leaves them out."""
    match = _UNDER_DESCRIBE.fullmatch(line) or _IN_A_TABLE.fullmatch(line)
    if match is None:
        return None
    row = match.groupdict("")
    return EventRow(
        row["reason"],
        row["message"],
        Reference(row.get("kind", "").title(), row.get("namespace", ""), row.get("name", "")),
        row["host"],
        count=int(row["count"] or row.get("total") or 1),
        age=seconds_in(row["age"]) if row["age"] else None,
        is_warning=row["type"] == "Warning",
    )
