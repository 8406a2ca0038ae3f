"""Whom we trust among kubelets, and the certificate that we show them."""

import asyncio
import logging
import math
import ssl
import time

from msgspec import field

from kube_headroom.errors import HeadroomError
from kube_headroom.sources.api.client import Api
from kube_headroom.sources.api.login import quote_path
from kube_headroom.sources.decode.meta import Wire
from kube_headroom.sources.http import client_tls, read_body
from kube_headroom.sources.options import Access
from kube_headroom.sources.replies import ReadError, decode
from kube_headroom.units.resources import MI

log = logging.getLogger(__name__)

LOOK_EVERY_SECONDS = 10
ASK_EVERY_SECONDS = 60
ANSWER_SECONDS = 5
OPENSHIFT_CA = "/api/v1/namespaces/openshift-config-managed/configmaps/kubelet-serving-ca"


class _ConfigMap(Wire):
    data: dict[str, str] = field(default_factory=dict)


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
        self._verify = not access.kubelet_skip_verify
        self._file_ca = ""
        self._file_failed = False
        self._built_from: object = None
        self._looked_at = time.monotonic()
        try:
            self._file_ca = self._read_ca_file()
        except OSError as error:
            raise HeadroomError(self._file_problem(error)) from None
        self._build()

    def current(self) -> ssl.SSLContext:
        """Connections are pooled by context, so after a change of trust none that is open is used again."""
        if time.monotonic() - self._looked_at > LOOK_EVERY_SECONDS:
            self._looked_at = time.monotonic()
            self._follow_ca_file()
            self._build()
        return self._context

    async def follow_openshift_ca(self) -> None:
        """A CA that is taken out makes no poll fail, so we have to ask. While one poll does, the others carry on."""
        if self.openshift_ca and not self._asking.locked():
            await self.fetch_openshift_ca()

    async def fetch_openshift_ca(self) -> None:
        """OpenShift signs kubelets with a CA of their own, and rotates it. Other clusters refuse, which is no fault."""
        async with self._asking:
            if time.monotonic() - self._asked_at < ASK_EVERY_SECONDS:
                return
            try:
                async with self._api.request(OPENSHIFT_CA, seconds=ANSWER_SECONDS) as response:
                    bundle = decode(await read_body(response, 2 * MI), _ConfigMap).data.get("ca-bundle.crt", "")
                _check_authorities(bundle)
            except ReadError as error:
                bundle = "" if error.reason == "not_found" else self.openshift_ca
            except ssl.SSLError:
                bundle = ""
            if bundle != self.openshift_ca:
                log.info("the kubelets' CA in the ConfigMap kubelet-serving-ca is %s", "trusted" if bundle else "gone")
                self.openshift_ca = bundle
                self._build()
            self._asked_at = time.monotonic()

    def _follow_ca_file(self) -> None:
        try:
            self._file_ca, self._file_failed = self._read_ca_file(), False
        except OSError as error:
            # The first failure may have caught the file while it was being replaced.
            if self._file_failed and self._file_ca:
                log.warning("%s; its authorities are no longer trusted", self._file_problem(error))
                self._file_ca = ""
            self._file_failed = True

    def _read_ca_file(self) -> str:
        if not self._ca_file:
            return ""
        text = self._ca_file.read_text("ascii", errors="ignore")  # comments in a bundle need not be ASCII
        if not self._file_ca or text != self._file_ca:
            _check_authorities(text)
        return text

    def _file_problem(self, error: OSError) -> str:
        return f"cannot use --kubelet-ca {quote_path(self._ca_file)}: {error.strerror}"

    def _build(self) -> None:
        """A context cannot forget an authority, so each change makes a new one."""
        login = self._api.credentials.login
        inputs = (login.authorities, login.client_pem, self._file_ca, self.openshift_ca)
        if inputs != self._built_from:
            context = client_tls(login.authorities, verify=self._verify)
            for bundle in filter(None, (self._file_ca, self.openshift_ca)):
                context.load_verify_locations(cadata=bundle)
            if self.presents_certificate:
                login.present_certificate(context)
            self._context, self._built_from = context, inputs


def _check_authorities(bundle: str) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=bundle)
    except (ssl.SSLError, ValueError, TypeError):  # the last two: it is empty, or not ASCII
        raise ssl.SSLError(0, "it is not a bundle of PEM certificates") from None
