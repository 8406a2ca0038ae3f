"""Reads one kubelet's endpoints."""

import time
from collections.abc import AsyncGenerator
from typing import Any, NamedTuple

from kube_headroom.errors import HeadroomError
from kube_headroom.facts.kubelet_status import FIXES, KubeletFault
from kube_headroom.facts.node import Node
from kube_headroom.sources.kubelet.endpoints import CONFIGZ, ENDPOINTS, SUMMARY, Endpoint, KubeletRecord
from kube_headroom.sources.kubelet.routes import DirectRoute, Route
from kube_headroom.sources.replies import ReadError

# After these, the kubelet's other endpoints would fail in the same way.
_SHARED_FAULTS = ("unreachable", "api_unreachable", "timeout", "tls_unverified", "bad_address", "no_token", "disabled")


class KubeletAnswer(NamedTuple):
    endpoint: Endpoint
    fault: KubeletFault | None = None
    reply: Any = None
    fact: Any = None


class Kubelets:
    def __init__(self, route: Route) -> None:
        self.route = route

    async def answers(self, node: Node) -> AsyncGenerator[KubeletAnswer]:
        """The summary comes first. An endpoint is asked only when its answer is taken."""
        fault = None
        for endpoint in ENDPOINTS:
            if fault and endpoint.optional:
                return
            shared = fault and fault.reason in _SHARED_FAULTS
            answer = KubeletAnswer(endpoint, fault) if shared else await self._ask(node, endpoint)
            fault = answer.fault
            if not (fault and endpoint.optional):
                yield answer

    async def record(self, node: Node) -> KubeletRecord:
        record = KubeletRecord()
        async for answer in self.answers(node):
            if answer.fault:
                record.faults[answer.endpoint.name] = answer.fault
            else:
                setattr(record, answer.endpoint.name, answer.reply)
                if answer.endpoint is SUMMARY:
                    record.read_at = answer.fact.time
        return record

    async def _ask(self, node: Node, endpoint: Endpoint) -> KubeletAnswer:
        try:
            reply = endpoint.decode(await self.route.get(node, endpoint.path))
            if endpoint is SUMMARY and reply.node.node_name not in ("", node.name):
                # A new node can take over an old one's address.
                return KubeletAnswer(endpoint, KubeletFault("bad_address", "the kubelet there is another node's"))
            return KubeletAnswer(
                endpoint, None, reply, endpoint.convert(reply, windows=node.is_windows, read_at=time.time())
            )
        except Exception as error:  # whatever one node provokes must not end the reading of the others
            fault = _to_fault(error)
        if fault.reason == "forbidden" and endpoint is CONFIGZ and self._lacks_narrow_right(node):
            fault = KubeletFault("needs_proxy", fault.detail)
        return KubeletAnswer(endpoint, fault)

    def _lacks_narrow_right(self, node: Node) -> bool:
        return isinstance(self.route, DirectRoute) and node.version is not None and node.version < (1, 33)


def _to_fault(error: Exception) -> KubeletFault:
    if isinstance(error, ReadError):
        return KubeletFault(error.reason if error.reason in FIXES else "server_error", str(error))
    # Other messages can quote the reply, and a kubelet could echo its token there.
    detail = "a setting in it is not valid" if isinstance(error, HeadroomError) else type(error).__name__
    return KubeletFault("bad_reply", detail)
