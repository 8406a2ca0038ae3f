"""Where the API server is, and who we are to it."""

import base64
import re
import ssl
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

_PLAIN_PATH = re.compile(r"(?!-----|LS0t|eyJ)[^\n{=]{1,200}")  # the starts of PEM, of its base64 and of a JWT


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
                context.load_cert_chain(path, password="")  # or OpenSSL would wait for one on the terminal

    @property
    def service_account(self) -> str | None:
        """NAMESPACE/NAME, if the token is a ServiceAccount's."""
        subject = claims_of(self.authorization or "").sub
        prefix = "system:serviceaccount:"
        return subject.removeprefix(prefix).replace(":", "/") if subject.startswith(prefix) else None


def is_loopback(server: str) -> bool:
    return urlsplit(server).hostname in ("localhost", "127.0.0.1", "::1")


def quote_path(path: object) -> str:
    """For a message about a file that was not found. People paste a file's content where its name belongs."""
    return str(path) if _PLAIN_PATH.fullmatch(str(path)) else "(not shown, since it looks like a file's content)"


class Claims(msgspec.Struct):
    sub: str = ""
    exp: float | None = None


def claims_of(token: str) -> Claims:
    """Empty unless the token is a JWT. Its signature is the server's to check."""
    try:
        return msgspec.json.decode(base64.urlsafe_b64decode(token.split(".")[1] + "=="), type=Claims)
    except (IndexError, ValueError, msgspec.DecodeError):
        return Claims()
