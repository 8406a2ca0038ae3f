"""Opens the way to a cluster's API server and kubelets."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
from isal import isal_zlib

from kube_headroom import __version__
from kube_headroom.sources.api.client import Api
from kube_headroom.sources.api.credentials import Credentials
from kube_headroom.sources.kubelet.lean_tls import LeanConnector
from kube_headroom.sources.kubelet.reader import Kubelets
from kube_headroom.sources.kubelet.routes import DirectRoute, NoRoute, ProxyRoute, Route
from kube_headroom.sources.options import Access, KubeletAccess

IDLE_SECONDS = 80  # kubelets close idle connections after 90
READ_BUFFER_BYTES = 2**20
# The event loop on Windows cannot watch a socket, which the lean connections need.
_KUBELET_CONNECTOR = aiohttp.TCPConnector if sys.platform == "win32" else LeanConnector


@asynccontextmanager
async def connect(access: Access) -> AsyncIterator[tuple[Api, Kubelets]]:
    aiohttp.set_zlib_backend(isal_zlib)
    credentials = Credentials(access)
    await credentials.load()
    async with _session(aiohttp.TCPConnector) as to_api, _session(_KUBELET_CONNECTOR) as to_kubelets:
        api = Api(to_api, credentials)
        mode = access.kubelet_access or (KubeletAccess.DIRECT if credentials.login.in_cluster else KubeletAccess.PROXY)
        route: Route = NoRoute()
        if mode == KubeletAccess.DIRECT:
            route = DirectRoute(to_kubelets, api, access)
        elif mode == KubeletAccess.PROXY:
            route = ProxyRoute(api, access)
        yield api, Kubelets(route)


def _session(connector: type[aiohttp.BaseConnector]) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=connector(limit=0, keepalive_timeout=IDLE_SECONDS),
        read_bufsize=READ_BUFFER_BYTES,
        headers={"User-Agent": f"kube-headroom/{__version__}"},
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(),
    )
