"""The kernel's OOM reports in `dmesg`, the journal or syslog, as the events that node-problem-detector would send."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime

from kube_headroom.facts.terminations import OOM_KILLING
from kube_headroom.kubelet.kernel_messages import kernel_kill
from kube_headroom.sources.decode.event import Reference
from kube_headroom.sources.saved.event_rows import EventRow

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
            yield EventRow(OOM_KILLING, words, Reference("Node"), host[1] if host else "", time=_time(whole_line))


def _time(line: str) -> float | None:
    with suppress(ValueError):
        return datetime.fromisoformat(found[0]).timestamp() if (found := _TIME.search(line)) else None
    return None
