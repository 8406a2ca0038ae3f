"""What reading the API server and reading kubelets have in common."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager

import aiohttp

from kube_headroom.sources.replies import ReadError
from kube_headroom.units.resources import format_bytes

CHUNK_BYTES = 2**18
OUTAGE_REASONS = ("unreachable", "timeout", "server_error")
_REASONS = {401: "unauthorized", 403: "forbidden", 404: "not_found", 409: "conflict", 410: "expired", 429: "throttled"}


def reason_for(status: int) -> str:
    if status >= 500:
        return "server_error"
    return "redirect" if 300 <= status < 400 else _REASONS.get(status, "bad_reply")


@contextmanager
def network_errors() -> Iterator[None]:
    """Some of aiohttp's own messages quote the request's headers or the reply, so those are not passed on."""
    try:
        yield
    except TimeoutError:
        raise ReadError("timeout", "no answer in time") from None
    except aiohttp.ClientConnectorCertificateError as error:
        raise ReadError("tls_unverified", str(error.certificate_error)) from error.certificate_error
    except aiohttp.ClientHttpProxyError as error:
        raise ReadError("unreachable", f"the proxy answered {error.status}") from None
    except aiohttp.ClientResponseError:
        raise ReadError("bad_reply", "the reply is not HTTP") from None
    except aiohttp.ClientConnectorError as error:
        raise ReadError("unreachable", f"cannot connect to {error.host}:{error.port}: {error.os_error}") from None
    except (aiohttp.ClientError, OSError) as error:
        raise ReadError("unreachable", f"the connection broke ({type(error).__name__})") from None


async def read_body(response: aiohttp.ClientResponse, limit: int) -> bytearray:
    """The limit counts bytes after decompression."""
    body = bytearray()
    if not await read_up_to(response, body, limit):
        raise too_large(response, limit)
    return body


async def read_up_to(response: aiohttp.ClientResponse, body: bytearray, size: int) -> bool:
    """Adds to `body` until the reply ends, which gives True, or until it is past `size`."""
    while len(body) <= size:
        if not (chunk := await response.content.read(min(size + 1 - len(body), CHUNK_BYTES))):
            return True
        body += chunk
    return False


def too_large(response: aiohttp.ClientResponse, limit: int) -> ReadError:
    response.close()
    return ReadError("too_large", f"the reply is larger than {format_bytes(limit)}")


def client_tls(authorities: str | None, *, verify: bool = True) -> ssl.SSLContext:
    """With no authorities, the system's are trusted."""
    context = ssl.create_default_context(cadata=authorities)
    # From 3.13 Python refuses CAs without key identifiers, which older clusters have. Chain and name are still checked.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # like kubectl, trust an intermediate CA that is named
    if not verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context
