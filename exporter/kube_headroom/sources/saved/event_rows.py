"""Events in text: as kubectl prints them, and the kernel's OOM reports as node-problem-detector would send them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from msgspec.structs import replace

from kube_headroom.facts.terminations import OOM_KILLING, NodeEvent
from kube_headroom.kubelet.kernel_messages import kernel_kill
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

# In the order in which the kernel prints them. `grep` can leave any of them out.
REPORT_LINE = re.compile(
    r"(invoked oom-killer)|(Task in /.*)|(\bmemory: usage .*)|(oom-kill:constraint=.*)"
    r"|((?:Memory cgroup out|Out) of memory[^:]*: Kill process .*)"
    r"|((?:(?:Memory cgroup out|Out) of memory[^:]*: )?Killed process \d.*)|(due to memory\.oom\.group set)"
)
_KILLED, _WHOLE_GROUP = 6, 7
_HOST = re.compile(r"\d\d:\d\d:\d\d\S* (\S+) kernel:")
# The other forms of time lack the boot's time, the year or the zone.
_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.,]{8,18}(?:Z|[+-]\d\d:?\d\d)")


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
    """From `describe`, `get events` or `events`, with single spaces. Headings are not needed: `grep` drops them."""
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


def oom_kills(lines: Iterable[re.Match[str]]) -> Iterator[EventRow]:
    """From the matches of REPORT_LINE. The rest of a container that is killed as a whole is no further kill."""
    reports: list[list[re.Match[str]]] = []
    last = _WHOLE_GROUP + 1
    for line in lines:
        place = line.lastindex or 0
        if (last, place) != (_WHOLE_GROUP, _KILLED):
            if place <= last:
                reports.append([])
            reports[-1].append(line)
            last = place
    for report in reports:
        words, whole_line = " ".join(each[0] for each in reversed(report)), report[-1].string
        if kernel_kill(words):
            host = _HOST.search(whole_line)
            yield EventRow(OOM_KILLING, words, Reference("Node"), host[1] if host else "", time=_logged_at(whole_line))


def _logged_at(line: str) -> float | None:
    with suppress(ValueError):
        return datetime.fromisoformat(found[0]).timestamp() if (found := _TIME.search(line)) else None
    return None
