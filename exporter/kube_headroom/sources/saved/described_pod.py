"""The text of `kubectl describe pod`, whole or cut down, turned into as much of the Pod as tells how it ended."""

import re

from kube_headroom.facts.demand import Container, Requirements, ResourceList
from kube_headroom.facts.pod import OwnerReference
from kube_headroom.sources.decode.pod import PodMetadata, PodObject, PodSpec
from kube_headroom.sources.decode.pod_status import ContainerReport, ContainerState, PodStatus, Termination
from kube_headroom.sources.saved.describe import parse_time

UNNAMED = "(unnamed)"

_CONTAINER = re.compile(r"^([a-z0-9-]+):\n(?=Container ID:|Image:)", re.MULTILINE)
_ENDED_BY_KUBELET = re.compile(
    r"^Reason: (\w+)\nMessage: ((?:The node|Pod |Container |Usage of ).*(?:\n(?:Threshold q|Container \S+ was ).*)*)",
    re.MULTILINE,
)
_OOM_KILL = re.compile(r"State: Terminated\nReason: OOMKilled\n(?:(?:(?!.*State:).*\n){0,99}?Finished: (.*))?")
# A text that ends before these does not show whether the container has a limit.
_PAST_LIMITS = re.compile(r"^(?:memory|Requests|Environment|Mounts|QoS Class):", re.MULTILINE)


def parse_pod(text: str) -> PodObject | None:
    """The lines have single spaces and no indentation, which tickets and chats change."""
    head, *parts = _CONTAINER.split(text)
    blocks = dict(zip(parts[::2], parts[1::2], strict=True)) or {UNNAMED: head}
    reports = tuple(_report(name, block) for name, block in blocks.items() if _PAST_LIMITS.search(block))
    ended = _ENDED_BY_KUBELET.search(head)
    if not (ended or _field("Node", head) or "QoS Class:" in text or any(each.state for each in reports)):
        return None
    kind, _, owner = _field("Controlled By", head).partition("/")
    metadata = PodMetadata(
        _field("Name", head) or UNNAMED,
        _field("Namespace", head),
        labels=dict(re.findall(r"(pod-template-hash)=(\S+)", head)),
        owner_references=(OwnerReference(kind=kind, name=owner),) if owner else None,
    )
    spec = PodSpec(
        _field("Node", head).partition("/")[0].removeprefix("<none>"),
        containers=tuple(Container(name, _resources(block)) for name, block in blocks.items()),
        resources=_resources(head) if parts else None,
        overhead=ResourceList() if _field("Runtime Class Name", head) else None,  # it may run in a sandbox
    )
    reason, message = (ended[1], ended[2].replace("\n", " ")) if ended else ("", "")
    return PodObject(metadata, spec, PodStatus(_field("Status", head), reason, message, container_statuses=reports))


def _field(name: str, text: str) -> str:
    found = re.search(rf"^{name}: (\S+)", text, re.MULTILINE)
    return found[1] if found else ""


def _report(name: str, block: str) -> ContainerReport:
    kills = [ContainerState(Termination("OOMKilled", parse_time(time))) for time in _OOM_KILL.findall(block)]
    state, last_state, *_ = *kills, None, None
    return ContainerReport(name, image_id=_field("Image ID", block), state=state, last_state=last_state)


def _resources(block: str) -> Requirements:
    lists = {}
    for heading, rows in re.findall(r"^(Requests|Limits):\n((?:[a-z]\S*: \S+\n)+)", block, re.MULTILINE):
        lists[heading] = ResourceList(*(_field(name, rows) or None for name in ("cpu", "memory", "ephemeral-storage")))
    return Requirements(lists.get("Requests"), lists.get("Limits"))
