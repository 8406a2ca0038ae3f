"""Asks running exporters: those at the URLs that the user names, or else the chart's, through the API server."""

import asyncio
import re
import ssl
from collections.abc import Iterable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Any, Generic, cast

import aiohttp
from msgspec import Raw
from yarl import URL

from kube_headroom import __version__
from kube_headroom.errors import HeadroomError
from kube_headroom.sources.api.client import Api
from kube_headroom.sources.api.credentials import Credentials
from kube_headroom.sources.decode.meta import Wire
from kube_headroom.sources.exporter_reply import Data, Reply
from kube_headroom.sources.http import client_tls, network_errors, read_body, reason_for
from kube_headroom.sources.options import Access
from kube_headroom.sources.replies import ReadError, decode
from kube_headroom.sources.shard import MAX_SHARDS
from kube_headroom.text import shorten
from kube_headroom.units.resources import MI

FINDING_SECONDS = 10  # until a reply begins. The exporter may sit on the very node that struggles.
ANSWER_SECONDS = 30
MAX_REPLY_BYTES = 64 * MI

# Anyone with a namespace can make a Service with our labels, but only an admin can make a ClusterRoleBinding.
BINDINGS = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings"
MARK = "kube-headroom/exporter"  # a label, and an annotation that lists each shard in the subject's namespace
_TARGET = re.compile(r"(services|pods)/https?:[a-z0-9.-]+:[a-z0-9-]+")
_NAMESPACE = re.compile(r"[a-z0-9-]+")
_REFUSALS = {403: "it asks for a client certificate", 404: "it is an older release, or no exporter"}

Request = AbstractAsyncContextManager[aiohttp.ClientResponse]


class ExporterDownError(ReadError):
    """The chart is installed, so a shortage may be open that one look cannot see."""


@dataclass(repr=False)
class Asked(Generic[Data]):
    source: str  # such as "the exporter at URL"
    replies: list[Data] = field(default_factory=list)  # one for each shard that answered
    missing: list[str] = field(default_factory=list)  # a sentence for each shard that did not
    notices: list[str] = field(default_factory=list)

    @property
    def doubts(self) -> list[str]:
        """With any, the answer is not the whole truth, and must not be shown as good news."""
        return [*self.missing, *self.notices]


class _Metadata(Wire):
    name: str
    annotations: dict[str, str] | None = None


class _Subject(Wire):
    namespace: str = ""


class _Binding(Wire):
    metadata: _Metadata
    subjects: list[_Subject] | None = None


class _Bindings(Wire):
    items: list[_Binding] | None


async def ask_urls(access: Access, name: str, into: type[Data], query: Mapping[str, str]) -> Asked[Data]:
    """The kubeconfig is not even read, so no credential of the cluster can reach these addresses."""
    urls, tls = [_url(each) for each in access.exporter or ()], _tls(access)
    async with aiohttp.ClientSession() as session:
        requests = {
            str(url.with_user(None)): session.get(url / "api" / name, params=query, ssl=tls, allow_redirects=False)
            for url in urls
        }
        return await _gather(f"the exporter at {', '.join(requests)}", requests, into)


async def ask_chart(credentials: Credentials, name: str, into: type[Data], query: Mapping[str, str]) -> Asked[Data]:
    """The API server's proxy does not pass the user's credentials on."""
    clock = asyncio.get_running_loop().time
    deadline = clock() + FINDING_SECONDS
    async with aiohttp.ClientSession(headers={"User-Agent": f"kube-headroom/{__version__}"}) as session:
        api = Api(session, credentials)
        async with api.request(BINDINGS, query={"labelSelector": MARK}, seconds=FINDING_SECONDS) as response:
            bindings = decode(await read_body(response, MI), _Bindings).items
        title, namespace, targets = _first_install(bindings or ())
        seconds = max(deadline - clock(), 0.01)
        requests = {
            target: api.request(
                f"/api/v1/namespaces/{namespace}/{target}/proxy/api/{name}",
                query=query,
                seconds=seconds,
                timed_body=False,
            )
            for target in targets
        }
        try:
            return await _gather(f"the exporter {namespace}/{title}, in {credentials.login.title}", requests, into)
        except ReadError as error:
            raise error if error.reason == "forbidden" else ExporterDownError(error.reason, str(error)) from None


def _first_install(bindings: Iterable[_Binding]) -> tuple[str, str, list[str]]:
    for binding in bindings:
        targets = (binding.metadata.annotations or {}).get(MARK, "").split()[:MAX_SHARDS]
        namespace = binding.subjects[0].namespace if binding.subjects else ""
        if targets and all(map(_TARGET.fullmatch, targets)) and _NAMESPACE.fullmatch(namespace):
            return binding.metadata.name, namespace, targets
    raise ReadError("not_found", "the chart is not installed, or is an older release")


async def _gather(source: str, requests: Mapping[str, Request], into: type[Data]) -> Asked[Data]:
    """Raises a ReadError if none answers."""
    results = await asyncio.gather(*(_read(each, into) for each in requests.values()))
    faults = [f"{name}: {each}" for name, each in zip(requests, results, strict=True) if isinstance(each, ReadError)]
    shards = {each.shard: each for each in results if isinstance(each, Reply)}
    if not shards:
        raise ReadError(cast("ReadError", results[0]).reason, faults[0])
    counts = {each.shards for each in shards.values()}
    if len(counts) != 1:
        raise ReadError("bad_reply", "the shards differ on how many there are")
    asked = Asked(source, [shards[index].data for index in sorted(shards)])
    asked.notices = list(dict.fromkeys(shorten(text, 500) for each in shards.values() for text in each.notices[:20]))
    if absent := [str(index) for index in range(min(*counts, MAX_SHARDS)) if index not in shards]:
        why = "; ".join(faults[:3]) or "give --exporter once for each shard"
        asked.missing.append(f"The nodes of shard {', '.join(absent)} of {counts.pop()} are missing ({why}).")
    return asked


async def _read(request: Request, into: Any) -> Reply[Any] | ReadError:
    try:
        with network_errors():
            async with asyncio.timeout(ANSWER_SECONDS), request as response:
                if (status := response.status) != 200:
                    why = "it is not ready" if status == 503 else _REFUSALS.get(status, f"it answered {status}")
                    raise ReadError(reason_for(status), why)
                body = await read_body(response, MAX_REPLY_BYTES)
        if (release := decode(body, Reply[Raw]).release) != __version__:
            raise ReadError("bad_reply", f"it is release {shorten(release)}, and this command is {__version__}")
        return decode(body, Reply[into])
    except ReadError as error:
        return error


def _url(text: str) -> URL:
    try:
        url = URL(text)
        if url.scheme in ("http", "https") and url.host:
            return url
    except ValueError:
        pass
    raise HeadroomError("--exporter takes a URL, such as http://localhost:9877, or off")


def _tls(access: Access) -> ssl.SSLContext:
    try:
        context = client_tls(access.exporter_ca.read_text() if access.exporter_ca else None)
        if access.exporter_cert:
            context.load_cert_chain(access.exporter_cert, access.exporter_key, password="")
    except (OSError, ValueError, TypeError) as error:
        raise HeadroomError(f"cannot use --exporter-ca, --exporter-cert or --exporter-key: {error}") from None
    return context
