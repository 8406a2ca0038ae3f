"""Reads one kubelet's endpoints."""

from kube_headroom.errors import HeadroomError
from kube_headroom.model.kubelet_status import FIXES, KubeletFault
from kube_headroom.model.node import Node
from kube_headroom.sources.decode.configz import Configz
from kube_headroom.sources.decode.summary import Summary
from kube_headroom.sources.http import ReadError, decode
from kube_headroom.sources.kubelet.routes import DirectRoute, Route

# After these, the kubelet's other endpoints would fail in the same way.
SHARED_FAULTS = ("unreachable", "timeout", "tls_unverified", "bad_address", "no_token", "disabled")


class Kubelets:
    def __init__(self, route: Route) -> None:
        self.route = route

    async def summary(self, node: Node) -> Summary:
        summary = decode(await self.route.get(node, "/stats/summary"), Summary)
        if summary.node.node_name not in ("", node.name):  # a new node can take over an old one's address
            raise ReadError("bad_address", "the kubelet there is another node's")
        return summary

    async def configz(self, node: Node) -> Configz:
        try:
            return decode(await self.route.get(node, "/configz"), Configz)
        except ReadError as error:
            narrow_right_unknown = node.version is not None and node.version < (1, 33)
            if error.reason == "forbidden" and narrow_right_unknown and isinstance(self.route, DirectRoute):
                raise ReadError("needs_proxy", str(error)) from None
            raise

    async def flagz(self, node: Node) -> str:
        return (await self.route.get(node, "/flagz")).decode(errors="replace")


def to_fault(error: Exception) -> KubeletFault:
    if isinstance(error, ReadError):
        return KubeletFault(error.reason if error.reason in FIXES else "server_error", str(error))
    # Other messages can quote the reply, and a kubelet could echo its token there.
    detail = "a setting in it is not valid" if isinstance(error, HeadroomError) else type(error).__name__
    return KubeletFault("bad_reply", detail)
