"""Text that is neither JSON nor YAML: what is read of it, and what the rest is."""

import io
import re
from dataclasses import dataclass, field

from kube_headroom.facts.terminations import NODE_REASONS, STARTING
from kube_headroom.sources.decode.event import Reference
from kube_headroom.sources.decode.pod import PodObject, to_pod
from kube_headroom.sources.saved.command_output import MAX_TEXT_BYTES, CommandOutput
from kube_headroom.sources.saved.describe import Described, parse_describe
from kube_headroom.sources.saved.described_pod import UNNAMED, parse_pod
from kube_headroom.sources.saved.event_rows import REPORT_LINE, EventRow, oom_kills, parse_event_row

SAVE_ALL = "`kubectl get nodes,pods,events -A -o json`"
_SAVE_SUMMARY = "`kubectl get --raw /api/v1/nodes/NAME/proxy/stats/summary` and the Node"
# What people bring that is not read: a line that shows it, and what to save instead.
_NOT_READ = {
    "a kubelet's log": (r".*(?:kubelet\[\d+\]: |(?:kubelet\w*|(?:eviction|image_gc)_manager)\.go:\d)", SAVE_ALL),
    "the kernel's lines, but for those that name a kill": (r"\[ ?\d+\.\d{6}\] |.{0,99} kernel: ", SAVE_ALL),
    "the log of a Kubernetes component": (r".*\b[IWEF]\d{4} [\d:.]{15} \d+ \w+\.go:", SAVE_ALL),
    "the output of `kubectl top`": (r".*NAME CPU\(cores\)", _SAVE_SUMMARY),
    "the output of `free`, `df` or `top`": (r"total used free|Filesystem .*Mounted on|MemTotal:|top - ", _SAVE_SUMMARY),
    "metrics in Prometheus's format": (r"# (?:HELP|TYPE) \w+ ", _SAVE_SUMMARY),
    "a table of pods": (r"(?:NAMESPACE )?NAME READY STATUS|(?:\S+ ){1,2}\d+/\d+ (?:Evicted|OOMKilled) ", SAVE_ALL),
    "a table of nodes": (r"NAME STATUS ROLES", SAVE_ALL),
    "events in another layout": (r".*\bWarning (?:Evict|SystemOOM|OOMKilling|FreeDisk|ImageGC)", SAVE_ALL),
    "JSON or YAML with no prompt or fence before it": (r'"?apiVersion"?: "?v1', "it in a file of its own"),
}
_SIGNS = re.compile("|".join(f"({sign})" for sign, _ in _NOT_READ.values()))
_CUT_KILL = "an OOM kill without its container's limits"
_HEADING = re.compile(r"(?:NAMESPACE )?LAST SEEN TYPE .*|Type Reason Age From Message|Events:|[- ]+")
_OBJECT = re.compile(r"^(?=[ \t]*+Name:.*\n\s*+(?:Namespace|Roles?|Labels):)", re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_LONGEST_LINE = 2000


@dataclass
class PlainText:
    nodes: list[Described] = field(default_factory=list)
    pods: list[PodObject] = field(default_factory=list)
    events: list[EventRow] = field(default_factory=list)
    not_read: dict[str, str] = field(default_factory=dict)  # what it is, and what to save instead
    other_lines: list[int] = field(default_factory=list)

    def read(self, output: CommandOutput) -> None:
        if len(output.utf8) > MAX_TEXT_BYTES:
            self.not_read["text past the size limit"] = "the part that matters"
            return
        line = output.first_line
        for text in _OBJECT.split(_COLOUR.sub("", output.text)):
            nodes = parse_describe(text, line) if output.format == "describe" else []
            self.nodes += nodes
            rows = enumerate(io.StringIO(text, newline=None), line)
            lines = {number: " ".join(row[:_LONGEST_LINE].split()) for number, row in rows if not row.isspace()}
            self._read_lines(lines, of_node=bool(nodes))
            line += text.count("\n")

    def _read_lines(self, lines: dict[int, str], *, of_node: bool) -> None:
        """They hold at most one described pod."""
        text = "\n".join([*lines.values(), ""])
        if pod := parse_pod(text):
            self.pods.append(pod)
        if "Reason: OOMKilled" in text and not (pod and to_pod(pod).terminations):
            self.not_read[_CUT_KILL] = "the whole output of `kubectl describe pod`"
        of_kernel = []
        for number, line in lines.items():
            if row := parse_event_row(line):
                if row.about.kind or not of_node:
                    row.about = row.about if row.about.kind else _described_object(row, pod)
                    self.events.append(row)
            elif found := REPORT_LINE.search(line):
                of_kernel.append(found)
            elif sign := _SIGNS.match(line):
                what = list(_NOT_READ)[(sign.lastindex or 0) - 1]
                self.not_read[what] = _NOT_READ[what][1]
            elif not (pod or of_node or _HEADING.fullmatch(line)):
                self.other_lines.append(number)
        self.events += oom_kills(of_kernel)


def _described_object(row: EventRow, pod: PodObject | None) -> Reference:
    """The text above the events may have been cut off."""
    if row.reason in (*NODE_REASONS, STARTING):
        return Reference("Node")
    return Reference("Pod", pod.metadata.namespace, pod.metadata.name) if pod else Reference("Pod", name=UNNAMED)
