"""The text of `kubectl describe node`, whole or cut down, turned into the Nodes that it shows."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from kube_headroom.errors import HeadroomError
from kube_headroom.facts.cluster import Load
from kube_headroom.facts.node import ROLE_PREFIX
from kube_headroom.facts.threshold import CONDITION_OF
from kube_headroom.sources.decode.node import Address, NodeCondition, NodeMetadata, NodeObject
from kube_headroom.sources.saved.event_rows import EventRow, parse_event_row
from kube_headroom.text import shorten
from kube_headroom.units.quantity import LARGEST, Written
from kube_headroom.units.resources import CPU, MEMORY, PODS, RESERVABLE, RESOURCES, Amounts, amount

_SECTION = re.compile(
    r"(Name|Namespace|Roles?|Labels|Annotations|CreationTimestamp|Taints|Unschedulable|Lease|Conditions|Addresses"
    r"|Capacity|Allocatable|System Info|PodCIDRs?|ProviderID|ExternalID|Non-terminated Pods|Allocated resources"
    r"|Events): ?(.*)"
)
_ONE_LINE = ("Name", "Roles", "CreationTimestamp", "Unschedulable", "ProviderID")
_PAIR = re.compile(r"([^:]+): ?(.*)")
_LABEL = re.compile(r"([^\s=]+)=(\S*)")
_POD_COUNT = re.compile(r"\((\d{1,9}) in total\)", re.ASCII)
_SHARE = r"(\S+) \(-?\d+%\)"
_TOTAL = re.compile(rf"(\S+) {_SHARE} {_SHARE}")
_TOTALS_IN_ONE_ROW = re.compile(" ".join([_SHARE] * 4))  # before kubectl 1.11
_TIME = r"\w{3}, \d\d \w{3} \d{4} [\d:]{8} [+-]\d{4}"
_CONDITION = re.compile(rf"(\w+) (True|False|Unknown)\b(?: {_TIME} {_TIME} (\S+) ?(.*))?")
_CONDITIONS = ("Ready", *CONDITION_OF.values())
_SYSTEM_INFO = {
    "Boot ID": "boot_id",
    "OS Image": "os_image",
    "Operating System": "operating_system",
    "Kubelet Version": "kubelet_version",
}


@dataclass
class Described:
    node: NodeObject = field(default_factory=lambda: NodeObject(NodeMetadata("")))  # nameless if the name was cut off
    requests: Amounts = field(default_factory=dict)
    limits: Amounts = field(default_factory=dict)
    time: datetime | None = None
    events: list[EventRow] = field(default_factory=list)
    roles: list[str] = field(default_factory=list)
    sections: set[str] = field(default_factory=set)

    @property
    def load(self) -> Load | None:
        return Load(self.requests, self.limits) if self.requests else None

    @property
    def is_node(self) -> bool:
        """Other kinds have a name and labels too, and a volume has a capacity."""
        status = self.node.status
        pressures = any(each.type != "Ready" for each in status.conditions or ())
        return bool(status.capacity or status.allocatable or pressures or "System Info" in self.sections)


def parse_describe(text: str, first_line: int = 1) -> list[Described]:
    """Indentation is not relied on, since tickets and chats change it."""
    found = [Described()]
    for number, section, opens, content in _lines(text, first_line):
        if opens:
            if section == "Name" or section in found[-1].sections & {"Capacity", "Allocatable"}:
                found[-1:] = [found[-1], Described()] if found[-1].is_node else [Described()]
            found[-1].sections.add(section)
        if content:
            try:
                _read_line(found[-1], section, content)
            except HeadroomError as error:
                raise HeadroomError(f"line {number}, under {section}: {error}") from None
    nodes = [each for each in found if each.is_node]
    for each in nodes:
        if len(absent := {"Capacity", "Allocatable"} - each.sections) == 1:
            raise HeadroomError(f"{each.node.metadata.name or 'a node'} has no {absent.pop()} block; paste both")
        if each.roles and "Labels" not in each.sections:
            each.node.metadata.labels = {ROLE_PREFIX + role: "" for role in each.roles}
    return nodes


def _lines(text: str, first_line: int) -> Iterator[tuple[int, str, bool, str]]:
    """Each line's number, its section, whether it opens that section, and its content with single spaces."""
    section, section_indent = "", 0
    for number, line in enumerate(io.StringIO(text, newline=None), start=first_line):
        content = " ".join(line.split())
        indent = len(line) - len(line.lstrip())
        heading = _SECTION.fullmatch(content)
        # An annotation can hold any text, but further in than a heading.
        if heading and not (section == "Annotations" and indent > section_indent + 8):
            section, section_indent = heading[1], indent
            yield number, section, True, heading[2]
        elif content and section not in _ONE_LINE:
            yield number, section, False, content


def _read_line(described: Described, section: str, content: str) -> None:
    meta, spec, status = described.node.metadata, described.node.spec, described.node.status
    match section:
        case "Name":
            meta.name = content
        case "Roles" if content != "<none>":
            described.roles = content.split(",")
        case "Labels" if label := _LABEL.fullmatch(content):
            meta.labels = meta.labels or {}
            meta.labels[label[1]] = label[2]
        case "Annotations":
            meta.annotations = _with_annotation(meta.annotations or {}, content)
        case "CreationTimestamp":
            meta.creation_timestamp = parse_time(content)
        case "Unschedulable":
            if content not in ("true", "false"):
                raise HeadroomError("expected true or false")
            spec.unschedulable = content == "true"
        case "ProviderID":
            spec.provider_id = content
        case "Lease" if content.startswith("RenewTime: "):
            described.time = parse_time(content.removeprefix("RenewTime: "))
        case "Conditions" if (row := _CONDITION.match(content)) and row[1] in _CONDITIONS:
            others = [each for each in status.conditions or () if each.type != row[1]]
            status.conditions = [*others, NodeCondition(row[1], row[2], reason=row[3] or "", message=row[4] or "")]
        case "Addresses" if pair := _PAIR.fullmatch(content):
            status.addresses = status.addresses or []
            status.addresses.append(Address(pair[1], pair[2]))
        case "Capacity":
            status.capacity = _with_resource(status.capacity or {}, content)
        case "Allocatable":
            status.allocatable = _with_resource(status.allocatable or {}, content)
        case "System Info" if (pair := _PAIR.fullmatch(content)) and pair[1] in _SYSTEM_INFO:
            setattr(status.node_info, _SYSTEM_INFO[pair[1]], pair[2])
        case "Non-terminated Pods" if count := _POD_COUNT.fullmatch(content):
            described.requests[PODS] = int(count[1])
        case "Allocated resources":
            _read_totals(described, content)
        case "Events" if (event := parse_event_row(content)) and not event.about.kind:
            event.time = described.time.timestamp() - event.age if described.time and event.age is not None else None
            described.events.append(event)


def _with_annotation(annotations: dict[str, str], content: str) -> dict[str, str]:
    last = next(reversed(annotations), None)
    # A long value is on the line after its key. An empty one leaves the key alone on its line too.
    if last and not annotations[last] and " " not in content and not content.endswith(":"):
        annotations[last] = content
    elif pair := _LABEL.fullmatch(content) or _PAIR.fullmatch(content):
        annotations[pair[1]] = pair[2]
    return annotations


def _with_resource(resources: dict[str, Written], content: str) -> dict[str, Written]:
    pair = _PAIR.fullmatch(content)
    if pair and (pair[1] in RESOURCES or pair[1].startswith("hugepages-")):
        name, written = pair.groups()
        if name in resources:
            raise HeadroomError(f"{name} is listed twice; is a heading missing above it?")
        _amount(name, written)
        resources[name] = written
    return resources


def _read_totals(described: Described, content: str) -> None:
    rows: list[tuple[str, ...]] = []
    if row := _TOTALS_IN_ONE_ROW.fullmatch(content):
        rows = [(CPU, row[1], row[2]), (MEMORY, row[3], row[4])]
    elif content.partition(" ")[0] in RESERVABLE:
        if not (row := _TOTAL.fullmatch(content)):
            raise HeadroomError(f"{shorten(content)!r} is not a row like 'cpu 850m (42%) 1 (50%)'")
        rows = [row.groups()]
    for resource, requests, limits in rows:
        described.requests[resource] = _amount(resource, requests)
        described.limits[resource] = _amount(resource, limits)


def _amount(resource: str, written: str) -> int:
    value = amount(resource, written)
    if not 0 <= value <= LARGEST:
        raise HeadroomError(f"{resource} {written!r} is out of range")
    return value


def parse_time(text: str) -> datetime | None:
    with suppress(ValueError):  # <unset>
        return datetime.strptime(text, "%a, %d %b %Y %H:%M:%S %z")
    return None
