"""Whom we trust among kubelets, and the certificate that we show them."""

import ssl
import time
from contextlib import suppress

from kube_headroom.errors import HeadroomError
from kube_headroom.sources.api.credentials import Credentials
from kube_headroom.sources.http import client_tls
from kube_headroom.sources.options import Access

LOOK_EVERY_SECONDS = 10


class KubeletTls:
    def __init__(self, credentials: Credentials, access: Access) -> None:
        # Unlike a token, a client certificate is of no use to the kubelet that sees it.
        self.presents_certificate = bool(credentials.login.client_pem) and not access.kubelet_service_account
        self._credentials = credentials
        self._ca_file = access.kubelet_ca
        self._context = client_tls(credentials.login.authorities, verify=not access.kubelet_skip_verify)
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

    def _load(self) -> None:
        login = self._credentials.login
        inputs = (login.authorities, login.client_pem, self._ca_file and self._ca_file.read_bytes())
        if inputs != self._loaded:
            if login.authorities or self._ca_file:
                self._context.load_verify_locations(self._ca_file, cadata=login.authorities)
            if self.presents_certificate:
                login.present_certificate(self._context)
            self._loaded = inputs
