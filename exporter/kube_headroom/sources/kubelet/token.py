"""The token that kubelets get: a second ServiceAccount's, which can read nothing but kubelet endpoints."""

import asyncio
import math
import time
from urllib.parse import quote

from kube_headroom.errors import HeadroomError
from kube_headroom.sources.api.client import Api
from kube_headroom.sources.decode.meta import Wire
from kube_headroom.sources.http import read_body
from kube_headroom.sources.replies import ReadError, decode
from kube_headroom.units.resources import MI

LIFETIME_SECONDS = 3600
RENEW_AFTER_SECONDS = 300  # a token is good for ten minutes at least, whatever the server makes of our wish
RETRY_SECONDS = 5


class _Issued(Wire):
    token: str


class _TokenRequest(Wire):
    status: _Issued


class KubeletToken:
    def __init__(self, api: Api, account: str | None) -> None:
        own = api.credentials.login.service_account
        self.account = account or (f"{own}-kubelet" if own else None)
        if account and (account.count("/") != 1 or not all(account.split("/"))):
            raise HeadroomError(f"--kubelet-service-account takes NAMESPACE/NAME, not {account!r}")
        if account and account == own:
            raise HeadroomError("--kubelet-service-account must be a second account: kubelets would get ours")
        self._api = api
        self._lock = asyncio.Lock()
        self._token = ""
        self._problem = "" if self.account else "no ServiceAccount for kubelets is named"
        self._due = -math.inf
        self._asked_at = -math.inf

    async def get(self) -> str:
        # While one poll renews the token, the others carry on with the old one.
        if self.account and time.monotonic() >= self._due and not (self._token and self._lock.locked()):
            async with self._lock:
                if time.monotonic() >= self._due:
                    await self._renew(self.account)
        if not self._token:
            raise ReadError("no_token", self._problem)
        return self._token

    def refused(self) -> None:
        """The account may have been made again, which voids its tokens. The token is kept: others may accept it."""
        self._due = min(self._due, self._asked_at + RETRY_SECONDS)
        if self._problem:
            raise ReadError("no_token", self._problem)

    async def _renew(self, account: str) -> None:
        namespace, name = (quote(part, safe="") for part in account.split("/"))
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{name}/token"
        body = {
            "apiVersion": "authentication.k8s.io/v1",
            "kind": "TokenRequest",
            "spec": {"expirationSeconds": LIFETIME_SECONDS},
        }
        self._asked_at = time.monotonic()
        try:
            async with self._api.request(path, post=body, seconds=RETRY_SECONDS) as response:
                self._token = decode(await read_body(response, MI), _TokenRequest).status.token
            self._problem = ""
            self._due = time.monotonic() + RENEW_AFTER_SECONDS
        except ReadError as error:
            self._problem = f"cannot get a token for {account}: {error}"
            self._due = time.monotonic() + RETRY_SECONDS
