"""Whom we trust among kubelets, and the certificate that we show them."""

import asyncio
import logging
import math
import ssl
import time
from contextlib import suppress

from kube_headroom.errors import HeadroomError
from kube_headroom.sources.api.client import Api
from kube_headroom.sources.decode.meta import Wire
from kube_headroom.sources.http import client_tls, read_body
from kube_headroom.sources.options import Access
from kube_headroom.sources.replies import ReadError, decode
from kube_headroom.units.resources import MI

log = logging.getLogger(__name__)

LOOK_EVERY_SECONDS = 10
ASK_EVERY_SECONDS = 60
OPENSHIFT_CA = "/api/v1/namespaces/openshift-config-managed/configmaps/kubelet-serving-ca"


class _ConfigMap(Wire):
    data: dict[str, str]


class KubeletTls:
    def __init__(self, api: Api, access: Access) -> None:
        # Unlike a token, a client certificate is of no use to the kubelet that sees it.
        # But kubelets know no impersonation, so with `as` it would make us a stronger user.
        login = api.credentials.login
        self.presents_certificate = bool(login.client_pem) and not (
            access.kubelet_service_account or login.impersonation
        )
        self.openshift_ca = ""
        self._api = api
        self._asking = asyncio.Lock()
        self._asked_at = -math.inf
        self._ca_file = access.kubelet_ca
        self._context = client_tls(login.authorities, verify=not access.kubelet_skip_verify)
        self._loaded: object = None
        self._looked_at = time.monotonic()
        try:
            self._load()
        except OSError as error:
            raise HeadroomError(f"cannot use --kubelet-ca {self._ca_file}: {error}") from None

    def current(self) -> ssl.SSLContext:
        """Always the same context, since a new one would open every connection a second time."""
        if time.monotonic() - self._looked_at > LOOK_EVERY_SECONDS:
            self._looked_at = time.monotonic()
            with suppress(OSError):  # caught while it is being replaced; the next look gets it
                self._load()
        return self._context

    async def fetch_openshift_ca(self) -> None:
        """OpenShift signs kubelets with a CA of their own, and rotates it. Other clusters refuse, which is no fault."""
        async with self._asking:
            if time.monotonic() - self._asked_at < ASK_EVERY_SECONDS:
                return
            with suppress(ReadError, ssl.SSLError, TypeError):  # TypeError: it is not ASCII
                async with self._api.request(OPENSHIFT_CA, seconds=LOOK_EVERY_SECONDS) as response:
                    bundle = decode(await read_body(response, 2 * MI), _ConfigMap).data.get("ca-bundle.crt")
                if bundle and bundle != self.openshift_ca:
                    self._context.load_verify_locations(cadata=bundle)
                    self.openshift_ca = bundle
                    log.info("trusting the kubelets' CA from the ConfigMap kubelet-serving-ca")
            self._asked_at = time.monotonic()

    def _load(self) -> None:
        login = self._api.credentials.login
        inputs = (login.authorities, login.client_pem, self._ca_file and self._ca_file.read_bytes())
        if inputs != self._loaded:
            if login.authorities or self._ca_file:
                self._context.load_verify_locations(self._ca_file, cadata=login.authorities)
            if self.presents_certificate:
                login.present_certificate(self._context)
            self._loaded = inputs
