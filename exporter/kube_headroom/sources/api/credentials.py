"""Finds credentials, and renews them when they expire or are refused."""

import asyncio
import math
import os
import ssl
import time
from dataclasses import replace
from pathlib import Path
from typing import cast

from kube_headroom.sources.api.kubeconfig import read_login
from kube_headroom.sources.api.login import Login, quote_path
from kube_headroom.sources.http import client_tls
from kube_headroom.sources.options import Access
from kube_headroom.sources.replies import ReadError

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
TOKEN_REREAD_SECONDS = 60
RENEWAL_PAUSE_SECONDS = 10  # a renewal can run a cloud's CLI, so refusals must not cause one each


class Credentials:
    login: Login
    tls: ssl.SSLContext

    def __init__(self, access: Access) -> None:
        self._access = access
        self._lock = asyncio.Lock()
        self._renewed_at = -math.inf
        self._tls_inputs: object = None
        self._in_cluster = False

    async def load(self) -> None:
        login = _in_cluster_login() if self._in_cluster else await _find_login(self._access)
        if not all(value.isprintable() for _, value in login.headers):
            problem = "a line break or another control character"
            raise ReadError("unauthorized", f"the token or a name to act as, for {login.title}, holds {problem}")
        # A renewal must not follow `kubectl config use-context` to another cluster.
        self._access, self._in_cluster = replace(self._access, context=login.context), login.in_cluster
        # Connections are pooled by TLS context, so it is kept while only the token changes.
        inputs = (login.authorities, login.verify, login.client_pem)
        if inputs != self._tls_inputs:
            try:
                tls = client_tls(login.authorities, verify=login.verify)
                login.present_certificate(tls)
            except (ssl.SSLError, ValueError, TypeError) as error:
                raise ReadError("unauthorized", f"a certificate or key for the cluster is not valid: {error}") from None
            self.tls, self._tls_inputs = tls, inputs
        self.login = login

    async def current(self) -> Login:
        if self.login.expires is not None and self.login.expires <= time.time():
            await self.renew(self.login)
        return self.login

    async def renew(self, used: Login) -> bool:
        """Says whether there is now something else to try."""
        async with self._lock:
            if self.login is used and time.monotonic() - self._renewed_at > RENEWAL_PAUSE_SECONDS:
                try:
                    await self.load()
                finally:
                    self._renewed_at = time.monotonic()
        return self.login != used


async def log_in(access: Access) -> Credentials:
    if not access.logged_in:
        credentials = Credentials(access)
        await credentials.load()
        access.logged_in.append(credentials)
    return cast("Credentials", access.logged_in[0])


async def _find_login(access: Access) -> Login:
    listed = [access.kubeconfig] if access.kubeconfig else os.environ.get("KUBECONFIG", "").split(os.pathsep)
    named = [os.path.expanduser(path) for path in listed if path]  # noqa: PTH111 - this one never raises
    paths = named or [os.path.expanduser("~/.kube/config")]  # noqa: PTH111
    found = list(filter(os.path.exists, paths))
    if not (named or found or access.context) and "KUBERNETES_SERVICE_HOST" in os.environ:
        return _in_cluster_login()
    if not found:
        sought = quote_path(os.pathsep.join(paths))
        raise ReadError("unauthorized", f"there is no kubeconfig at {sought}; name one with --kubeconfig")
    return await read_login(found, access.context or "")


def _in_cluster_login() -> Login:
    host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ.get("KUBERNETES_SERVICE_PORT", "443")
    try:
        return Login(
            server=f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}",
            authorities=(SERVICE_ACCOUNT / "ca.crt").read_text(),
            authorization="Bearer " + (SERVICE_ACCOUNT / "token").read_text().strip(),
            expires=time.time() + TOKEN_REREAD_SECONDS,
            in_cluster=True,
        )
    except OSError as error:
        raise ReadError("unauthorized", f"cannot read the pod's ServiceAccount: {error}") from None
