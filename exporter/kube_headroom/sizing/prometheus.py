"""Instant queries to a Prometheus, or to anything with its HTTP API, and what users write that ends up in them."""

import json
import math
import re
import ssl
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import aiohttp
from msgspec import Struct, field
from yarl import URL

from kube_headroom.errors import HeadroomError
from kube_headroom.sources.api.login import quote_path
from kube_headroom.sources.http import client_tls, network_errors, read_body
from kube_headroom.sources.replies import ReadError, decode
from kube_headroom.text import shorten
from kube_headroom.units.notation import seconds_in
from kube_headroom.units.resources import MI

MAX_REPLY_BYTES = 64 * MI
MAX_TOKEN_CHARACTERS = 65536
QUERY_SECONDS = 130  # just above Prometheus's own limit
CONNECT_SECONDS = 10

_HINTS = {
    401: "; give a token with --token-file, or Mimir's tenant with --header 'X-Scope-OrgID: TENANT'",
    403: "; give a token that may query with --token-file",
    404: "; give the URL that /api/v1/query is under",
}

_AMAZON_HINT = "; Amazon's service takes only signed requests, so run aws-sigv4-proxy and give that proxy's URL"
# Other warnings tell of a store that did not answer. The second is Thanos's word for a time that no store covers.
_HARMLESS_WARNINGS = ("PromQL ", "No StoreAPIs matched")
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+): *([ -~]+)", re.ASCII)

Samples = list[tuple[dict[str, str], float]]

SHORTEST_WINDOW = 120
LONGEST_WINDOW = 366 * 86400

_MATCHER = re.compile(r'\s*([a-zA-Z_]\w*)\s*(=~|!~|!=|=)\s*(?:"((?:[^"\\]|\\.)*)"|([^",{}\s]+))\s*(?:,|$)', re.ASCII)


class _Sample(Struct):
    metric: dict[str, str]
    value: tuple[float, str]


class _Data(Struct):
    result: list[_Sample] = []


class _Reply(Struct):
    status: str
    error: str = ""
    warnings: list[str] = []
    is_partial: bool = field(default=False, name="isPartial")  # VictoriaMetrics
    data: _Data = field(default_factory=_Data)


class Prometheus:
    def __init__(self, session: aiohttp.ClientSession, url: URL) -> None:
        self.warnings: dict[str, None] = {}
        self._session = session
        self._url = url

    async def query(self, expression: str, at: float) -> Samples:
        """Samples that are not finite are left out."""
        try:
            reply = await self._ask({"query": expression, "time": str(at)})
            values = [(sample.metric, float(sample.value[1])) for sample in reply.data.result]
        except ValueError as error:
            unverified = isinstance(error, ReadError) and error.reason == "tls_unverified"
            hint = "; give its CA with --ca" if unverified else ""
            raise HeadroomError(f"cannot query Prometheus at {self._url.origin()}: {error}{hint}") from None
        missing = [warning for warning in reply.warnings if not warning.startswith(_HARMLESS_WARNINGS)]
        if missing or reply.is_partial:
            sign = shorten(missing[0], 300) if missing else "isPartial is set"
            problem = f"Prometheus at {self._url.origin()} answered from only a part of its data ({sign})"
            raise HeadroomError(f"{problem}, so peaks could be too low; try again when all its stores answer")
        self.warnings |= dict.fromkeys(reply.warnings)
        return [(labels, value) for labels, value in values if math.isfinite(value)]

    async def _ask(self, query: dict[str, str]) -> _Reply:
        url = (self._url / "api/v1/query").with_query({**self._url.query, **query})
        with network_errors():
            async with self._session.get(url, allow_redirects=False) as response:
                body = await read_body(response, MAX_REPLY_BYTES)
        if response.status == 200 and (reply := decode(body, _Reply)).status == "success":
            return reply
        cause = _HINTS.get(response.status, "")
        if response.status in (401, 403) and "x-amzn-RequestId" in response.headers:
            cause = _AMAZON_HINT
        with suppress(ReadError):  # a proxy's own page
            cause = cause or f": {shorten(decode(body, _Reply).error, 300)}"
        raise HeadroomError(f"it answered {response.status}{cause}")


@asynccontextmanager
async def open_prometheus(
    address: str, token_file: Path | None, ca: Path | None, header_lines: Sequence[str]
) -> AsyncIterator[Prometheus]:
    url, headers = _url(address), [_header(line) for line in header_lines]
    if token_file:
        headers.append(("Authorization", f"Bearer {_token(token_file)}"))
    names = [name.lower() for name, _ in headers] + (["authorization"] if url.user or url.password else [])
    if names.count("authorization") > 1:
        raise HeadroomError("give only one of --token-file, an Authorization header and a user in the URL")
    if len(set(names)) < len(names):
        raise HeadroomError("--header names one header twice; give its values in one")
    async with aiohttp.ClientSession(
        headers=headers,
        timeout=aiohttp.ClientTimeout(total=QUERY_SECONDS, sock_connect=CONNECT_SECONDS),
        connector=aiohttp.TCPConnector(ssl=_tls(ca)),
        trust_env=True,
    ) as session:
        yield Prometheus(session, url)


def _url(address: str) -> URL:
    with suppress(ValueError):
        url = URL(address)
        if url.scheme in ("http", "https") and url.host:
            return url
    raise HeadroomError("--prometheus takes an http or https URL, such as http://localhost:9090")


def _header(line: str) -> tuple[str, str]:
    if match := _HEADER.fullmatch(line.strip()):
        return match[1], match[2]
    raise HeadroomError("--header takes 'NAME: VALUE', in ASCII and on one line")  # not quoted: it may be a secret


def _token(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as stream:
            token = stream.read(MAX_TOKEN_CHARACTERS + 1).strip()
    except OSError as error:
        # The name is left out, since it may be the token itself.
        raise HeadroomError(f"cannot read --token-file, which takes a file's name: {error.strerror}") from None
    if not (0 < len(token) <= MAX_TOKEN_CHARACTERS and token.isascii() and token.isprintable()):
        raise HeadroomError(f"--token-file {path} must hold one token, on one line")
    return token


def _tls(ca: Path | None) -> ssl.SSLContext:
    context = client_tls(None)
    if ca:
        try:
            context.load_verify_locations(ca)
        except OSError as error:
            raise HeadroomError(f"cannot use --ca {quote_path(ca)}: {error}") from None
    return context


def parse_window(text: str) -> int:
    """Seconds."""
    if not re.fullmatch("(?:[0-9]{1,9}[wdhms])+", text):
        raise HeadroomError(f"--window: {shorten(text)!r} is not a duration; write it like 7d, 36h or 1d12h")
    seconds = int(seconds_in(text))
    if not SHORTEST_WINDOW <= seconds <= LONGEST_WINDOW:
        raise HeadroomError("--window must be from 2m to 366d")
    return seconds


def parse_matchers(text: str) -> list[str]:
    """Each is written anew, so that a value cannot end its quotes and go on as a query."""
    rest, matchers = text.strip().removeprefix("{").removesuffix("}"), []
    while rest.strip():
        match = _MATCHER.match(rest)
        if match is None:
            raise HeadroomError(f'--selector: {shorten(rest)!r} is not a label matcher like cluster="prod"')
        value = match[4] or re.sub(r'\\(["\\])', r"\1", match[3])
        matchers.append(f"{match[1]}{match[2]}{json.dumps(value, ensure_ascii=False)}")
        rest = rest[match.end() :]
    return matchers
