"""Opens the way to a cluster's API server and kubelets."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
from isal import isal_zlib

from kube_headroom import __version__
from kube_headroom.sources.api.client import Api
from kube_headroom.sources.api.credentials import log_in
from kube_headroom.sources.kubelet import intake
from kube_headroom.sources.kubelet.private_parts import check_private_parts
from kube_headroom.sources.kubelet.reader import Kubelets
from kube_headroom.sources.kubelet.routes import DirectRoute, NoRoute, ProxyRoute, Route
from kube_headroom.sources.options import Access, KubeletAccess

IDLE_SECONDS = 80  # kubelets close idle connections after 90
READ_BUFFER_BYTES = 2**18
_HAS_LEAN_TLS = sys.platform != "win32"  # its event loop cannot watch a socket


@asynccontextmanager
async def connect(access: Access) -> AsyncIterator[tuple[Api, Kubelets]]:
    aiohttp.set_zlib_backend(isal_zlib)
    credentials = await log_in(access)
    login = credentials.login
    mode = access.kubelet_access or (KubeletAccess.DIRECT if login.in_cluster else KubeletAccess.PROXY)
    lean_to_api = _HAS_LEAN_TLS and login.server.startswith("https:") and not login.proxy
    lean = _HAS_LEAN_TLS if mode == KubeletAccess.DIRECT else lean_to_api
    async with (
        _session(READ_BUFFER_BYTES, lean=lean_to_api) as from_api,
        _session(READ_BUFFER_BYTES, lean=False) as to_api,
        _session(intake.READ_BUFFER_BYTES, lean=lean) as from_kubelets,
    ):
        api = Api(from_api, credentials, writing=to_api)
        route: Route = NoRoute()
        if mode == KubeletAccess.DIRECT:
            route = DirectRoute(from_kubelets, api, access)
        elif mode == KubeletAccess.PROXY:
            route = ProxyRoute(Api(from_kubelets, credentials), access, lean=lean)
        yield api, Kubelets(route)


def _lean_connector() -> type[aiohttp.BaseConnector]:
    check_private_parts()
    from kube_headroom.sources.kubelet.lean_tls import LeanConnector

    return LeanConnector


def _session(buffer_bytes: int, *, lean: bool) -> aiohttp.ClientSession:
    connector = _lean_connector() if lean else aiohttp.TCPConnector
    return aiohttp.ClientSession(
        connector=connector(limit=0, keepalive_timeout=IDLE_SECONDS),
        read_bufsize=buffer_bytes,
        headers={"User-Agent": f"kube-headroom/{__version__}"},
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(),
    )
