"""Opens the way to a cluster's API server and kubelets."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
from isal import isal_zlib

from kube_headroom import __version__
from kube_headroom.sources.api.client import Api
from kube_headroom.sources.api.credentials import log_in
from kube_headroom.sources.api.login import Login
from kube_headroom.sources.kubelet import intake
from kube_headroom.sources.kubelet.private_parts import check_private_parts
from kube_headroom.sources.kubelet.reader import Kubelets
from kube_headroom.sources.kubelet.routes import DirectRoute, NoRoute, ProxyRoute, Route
from kube_headroom.sources.options import Access, KubeletAccess

IDLE_SECONDS = 80  # kubelets close idle connections after 90
READ_BUFFER_BYTES = 2**18


@asynccontextmanager
async def connect(access: Access) -> AsyncIterator[tuple[Api, Kubelets]]:
    aiohttp.set_zlib_backend(isal_zlib)
    credentials = await log_in(access)
    login = credentials.login
    mode = access.kubelet_access or (KubeletAccess.DIRECT if login.in_cluster else KubeletAccess.PROXY)
    lean = _can_be_lean(mode, login)
    async with (
        _session(aiohttp.TCPConnector, READ_BUFFER_BYTES) as to_api,
        _session(_lean_connector() if lean else aiohttp.TCPConnector, intake.READ_BUFFER_BYTES) as to_kubelets,
    ):
        api = Api(to_api, credentials)
        route: Route = NoRoute()
        if mode == KubeletAccess.DIRECT:
            route = DirectRoute(to_kubelets, api, access)
        elif mode == KubeletAccess.PROXY:
            route = ProxyRoute(Api(to_kubelets, credentials), access, lean=lean)
        yield api, Kubelets(route)


def _can_be_lean(mode: KubeletAccess, login: Login) -> bool:
    if sys.platform == "win32":  # its event loop cannot watch a socket
        return False
    if mode == KubeletAccess.PROXY:
        return login.server.startswith("https:") and not login.proxy
    return mode == KubeletAccess.DIRECT


def _lean_connector() -> type[aiohttp.BaseConnector]:
    check_private_parts()
    from kube_headroom.sources.kubelet.lean_tls import LeanConnector

    return LeanConnector


def _session(connector: type[aiohttp.BaseConnector], buffer_bytes: int) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=connector(limit=0, keepalive_timeout=IDLE_SECONDS),
        read_bufsize=buffer_bytes,
        headers={"User-Agent": f"kube-headroom/{__version__}"},
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(),
    )
