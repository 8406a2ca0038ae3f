"""The ways to a kubelet: directly, through the API server, or not at all."""

import asyncio
import re
import ssl
from contextlib import nullcontext
from typing import Protocol
from urllib.parse import quote

import aiohttp
from yarl import URL

from kube_headroom.facts.node import Node
from kube_headroom.sources.api.client import Api, RefusalError
from kube_headroom.sources.api.login import is_loopback
from kube_headroom.sources.http import OUTAGE_REASONS, network_errors, reason_for
from kube_headroom.sources.kubelet.address import safe_address
from kube_headroom.sources.kubelet.intake import Intake
from kube_headroom.sources.kubelet.tls import KubeletTls
from kube_headroom.sources.kubelet.token import KubeletToken
from kube_headroom.sources.options import Access
from kube_headroom.sources.replies import ReadError

DEFAULT_PORT = 10250
KEPT_CONNECTIONS = 5000  # an idle TLS connection costs memory and a new one costs CPU; see docs/performance.md
ORDINARY_CONNECTIONS = 96  # of asyncio's own, which hold up to 800 KB each
_SERVER_FAULTS = (*OUTAGE_REASONS, "unauthorized")
_NEED_API_SERVER = ("no_token", "unauthorized", "server_error")  # a kubelet has it check our token and our rights
_NAME_MISMATCH = (62, 64)  # OpenSSL's codes for a certificate that names another host or IP address
_HOST = re.compile(r"[0-9a-fA-F:.]*:[0-9a-fA-F:.]*|(?:[\w-]{1,63}\.)*[\w-]{1,63}\.?", re.ASCII)


class Route(Protocol):
    async def get(self, node: Node, path: str) -> bytearray: ...

    def forget(self, name: str) -> None:
        """Drop what is kept about a node that is gone."""
        return


class NoRoute(Route):
    async def get(self, node: Node, path: str) -> bytearray:
        raise ReadError("disabled", "--kubelet-access is off")


class ProxyRoute(Route):
    def __init__(self, api: Api, access: Access, *, lean: bool) -> None:
        self._api = api
        self._connections = nullcontext() if lean else asyncio.Semaphore(ORDINARY_CONNECTIONS)
        self._timeout = access.kubelet_timeout
        self._intake = Intake(access.kubelet_timeout)

    async def get(self, node: Node, path: str) -> bytearray:
        proxied = f"/api/v1/nodes/{quote(node.name, safe='')}/proxy{path}"
        response = None
        try:
            async with (
                self._connections,
                self._api.request(proxied, accept="*/*", seconds=self._timeout, timed_body=False) as response,
            ):
                return await self._intake.read(node.name, response)
        except ReadError as error:
            answered = response is not None or isinstance(error, RefusalError)
            if error.reason == "throttled" or not (answered or error.reason == "timeout"):
                raise ReadError("api_unreachable", str(error)) from None
            if error.reason in _SERVER_FAULTS:
                await _blame_api_server_if_down(self._api)
            raise

    def forget(self, name: str) -> None:
        self._intake.forget(name)


class DirectRoute(Route):
    def __init__(self, session: aiohttp.ClientSession, api: Api, access: Access) -> None:
        login = api.credentials.login
        self._api = api
        self._session = session
        self._intake = Intake(access.kubelet_timeout)
        self._timeout = access.kubelet_timeout
        self._tls = KubeletTls(api, access)
        self._token = None if self._tls.presents_certificate else KubeletToken(api, access.kubelet_service_account)
        self._local_cluster = is_loopback(login.server)
        self._known_by_name: set[str] = set()
        self._kept_open: set[str] = set()

    async def get(self, node: Node, path: str) -> bytearray:
        await self._tls.follow_openshift_ca()
        trusted = self._tls.openshift_ca
        try:
            return await self._get_by_either_name(node, path)
        except ReadError as error:
            if error.reason in _NEED_API_SERVER:
                await _blame_api_server_if_down(self._api)
            if error.reason == "tls_unverified":
                await self._tls.fetch_openshift_ca()
            if error.reason != "tls_unverified" or self._tls.openshift_ca == trusted:
                raise
        return await self._get_by_either_name(node, path)

    async def _get_by_either_name(self, node: Node, path: str) -> bytearray:
        """A self-signed certificate holds only the node's name, so that is tried when the address does not match."""
        try:
            return await self._get(node, path)
        except ReadError as error:
            cause = error.__cause__
            if not (isinstance(cause, ssl.SSLCertVerificationError) and cause.verify_code in _NAME_MISMATCH):
                raise
        self._known_by_name ^= {node.name}
        return await self._get(node, path)

    def forget(self, name: str) -> None:
        self._known_by_name.discard(name)
        self._kept_open.discard(name)
        self._intake.forget(name)

    async def _get(self, node: Node, path: str) -> bytearray:
        headers = {"Authorization": f"Bearer {await self._token.get()}"} if self._token else {}
        if len(self._kept_open) < KEPT_CONNECTIONS:
            self._kept_open.add(node.name)
        elif node.name not in self._kept_open:
            headers["Connection"] = "close"
        port = node.kubelet_port or DEFAULT_PORT
        server_name = (node.hostname or node.name) if node.name in self._known_by_name else node.address
        if not 0 < port < 65536:
            raise ReadError("bad_address", f"the node names {port} as its kubelet's port")
        if node.address and not _HOST.fullmatch(server_name):
            raise ReadError("bad_address", "the node's address or host name is not a valid one")
        with network_errors():
            async with asyncio.timeout(self._timeout):
                address = await safe_address(node.address, allow_loopback=self._local_cluster)
                host = f"[{address}]" if ":" in address else address
                url = URL.build(scheme="https", host=host, port=port, path=path, encoded=True)
                response = await self._session.get(
                    url, headers=headers, ssl=self._tls.current(), server_hostname=server_name, allow_redirects=False
                )
            async with response:
                body = await self._intake.read(node.name, response)
        if response.status == 401 and self._token:
            self._token.refused()
        if response.status != 200:  # the body is not quoted: a kubelet could echo the token in it
            raise ReadError(reason_for(response.status), f"the kubelet answered {response.status}")
        return body


async def _blame_api_server_if_down(api: Api) -> None:
    if (reason := await api.unready()) in _SERVER_FAULTS:
        raise ReadError("api_unreachable", f"the API server is not ready, or refuses our credentials ({reason})")
