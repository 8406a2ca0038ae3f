"""Where the API server is, and who we are to it."""

import base64
import ssl
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import msgspec


class Proof(msgspec.Struct, frozen=True, kw_only=True):
    """Of who we are."""

    authorization: str | None = None
    client_pem: str | None = None  # certificate and key
    expires: float | None = None

    def __repr__(self) -> str:
        return f"{type(self).__name__}(...)"  # keeps the token out of tracebacks


class Login(Proof, frozen=True, kw_only=True):
    context: str = ""  # none in a pod
    server: str
    authorities: str | None = None  # PEM
    verify: bool = True
    server_name: str | None = None
    proxy: str | None = None
    impersonation: tuple[tuple[str, str], ...] = ()  # headers
    in_cluster: bool = False

    @property
    def headers(self) -> list[tuple[str, str]]:
        return [*self.impersonation, *([("Authorization", self.authorization)] if self.authorization else [])]

    @property
    def title(self) -> str:
        return f"the context {self.context}" if self.context else "this pod's own cluster"

    def present_certificate(self, context: ssl.SSLContext) -> None:
        if self.client_pem:
            with tempfile.TemporaryDirectory() as folder:  # ssl reads a key only from a file
                path = Path(folder, "client.pem")
                path.write_text(self.client_pem)
                context.load_cert_chain(path)

    @property
    def service_account(self) -> str | None:
        """NAMESPACE/NAME, if the token is a ServiceAccount's."""
        try:
            claims = base64.urlsafe_b64decode((self.authorization or "").split(".")[1] + "==")
            subject = msgspec.json.decode(claims, type=_Claims).sub
        except (IndexError, ValueError, msgspec.DecodeError):
            return None
        prefix = "system:serviceaccount:"
        return subject.removeprefix(prefix).replace(":", "/") if subject.startswith(prefix) else None


def is_loopback(server: str) -> bool:
    return urlsplit(server).hostname in ("localhost", "127.0.0.1", "::1")


class _Claims(msgspec.Struct):
    sub: str
