"""What is read of a kubelet. The poller, one pass, saved files and snapshots all go by these declarations."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec

from kube_headroom.facts.cluster import NodeFacts
from kube_headroom.facts.kubelet_status import KubeletFault
from kube_headroom.sources.decode.configz import Configz, to_settings
from kube_headroom.sources.decode.flagz import to_flags, used_flags
from kube_headroom.sources.decode.meta import Wire
from kube_headroom.sources.decode.summary import Summary, to_stats
from kube_headroom.sources.replies import decode


@dataclass(frozen=True, kw_only=True, eq=False)
class Endpoint:
    name: str  # in labels and messages, and its field of a KubeletRecord
    path: str
    decode: Callable[[bytes | bytearray], Any]  # from the body to the reply, which is all that a snapshot keeps
    convert: Callable[..., Any]  # from the reply to the model; given `windows` and `read_at` where they are known
    fact: str  # its field of NodeFacts
    optional: bool = False  # a failure is no fault


def _decode_flagz(body: bytes | bytearray) -> str:
    """Only the flags that we use, since others can hold secrets."""
    return "".join(f"{name}={value}\n" for name, value in used_flags(body.decode(errors="replace")).items())


SUMMARY = Endpoint(
    name="summary", path="/stats/summary", decode=partial(decode, into=Summary), convert=to_stats, fact="stats"
)
CONFIGZ = Endpoint(
    name="configz",
    path="/configz",
    decode=partial(decode, into=Configz),
    convert=lambda reply, **_: to_settings(reply),
    fact="settings",
)
FLAGZ = Endpoint(
    name="flagz",
    path="/flagz",
    decode=_decode_flagz,
    convert=lambda reply, **_: to_flags(reply),
    fact="flags",
    optional=True,  # most kubelets before 1.36 have none
)
ENDPOINTS = (SUMMARY, CONFIGZ, FLAGZ)  # in the order of reading


class KubeletRecord(Wire):
    """One kubelet's replies, as a snapshot holds them. Each is known to convert."""

    summary: Summary | None = None
    configz: Configz | None = None
    flagz: str | None = None
    faults: dict[str, KubeletFault] = msgspec.field(default_factory=dict)  # by endpoint
    read_at: float | None = None

    def replies(self) -> Iterator[tuple[Endpoint, Any]]:
        return ((endpoint, reply) for endpoint in ENDPOINTS if (reply := getattr(self, endpoint.name)))

    def fill(self, facts: NodeFacts) -> None:
        for endpoint, reply in self.replies():
            setattr(facts, endpoint.fact, endpoint.convert(reply, windows=facts.node.is_windows, read_at=self.read_at))
            if not endpoint.optional:
                facts.endpoints[endpoint.name] = None
        facts.endpoints |= self.faults
