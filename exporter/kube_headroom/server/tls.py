"""TLS for the exporter's own port."""

import logging
import ssl

from kube_headroom.errors import HeadroomError
from kube_headroom.server.options import Listener
from kube_headroom.server.reloading import FileWatch
from kube_headroom.sources.api.login import quote_path

log = logging.getLogger(__name__)


class ServerTls:
    """Renewed certificates are picked up without a restart."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._watch = FileWatch(lambda: filter(None, (listener.certificate, listener.key, listener.client_ca)))
        self.context = self._load()

    async def follow(self) -> None:
        async for _ in self._watch.changes():
            try:
                self._renew(self._load())
            except HeadroomError as error:
                log.error("keeping the last good certificate: %s", error)

    def _renew(self, renewed: ssl.SSLContext) -> None:
        def switch(connection: ssl.SSLSocket | ssl.SSLObject, _name: str | None, _context: object) -> None:
            connection.context = renewed

        # A listening socket keeps its first context, but each handshake can be handed to another.
        self.context.sni_callback = switch
        log.info("reloaded the TLS certificate")

    def _load(self) -> ssl.SSLContext:
        listener = self._listener
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        try:
            context.load_cert_chain(str(listener.certificate), listener.key, password="")
        except OSError as error:
            files = f"{quote_path(listener.certificate)} with the key {quote_path(listener.key)}"
            raise HeadroomError(f"cannot use {files}: {error}") from None
        if listener.client_ca:
            try:
                context.load_verify_locations(listener.client_ca)
            except OSError as error:
                raise HeadroomError(f"cannot use --tls-client-ca {quote_path(listener.client_ca)}: {error}") from None
            # The kubelet's probes have no certificate, so it is demanded by path and not in the handshake.
            context.verify_mode = ssl.CERT_OPTIONAL
        return context
