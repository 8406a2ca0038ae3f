"""What `helm test` runs: finds a release's pods and asks each for its verdict.

It goes through the API server and not the Service, so that it reaches every shard and can tell why a pod is down.
"""

import asyncio
import time
from urllib.parse import quote

import aiohttp
import msgspec
from yarl import URL

from kube_headroom.sources.api.client import Api
from kube_headroom.sources.connection import connect
from kube_headroom.sources.decode.meta import Wire
from kube_headroom.sources.http import network_errors, read_body
from kube_headroom.sources.options import Access
from kube_headroom.sources.replies import ReadError, decode
from kube_headroom.units.resources import MI

RETRY_SECONDS = 2
_TIMEOUT = aiohttp.ClientTimeout(total=20)


class _Reason(Wire):
    reason: str = ""


class _Container(Wire):
    name: str
    state: dict[str, _Reason] = msgspec.field(default_factory=dict)
    last_state: dict[str, _Reason] = msgspec.field(default_factory=dict)


class _Status(Wire):
    phase: str = ""
    pod_ip: str = msgspec.field(default="", name="podIP")
    container_statuses: tuple[_Container, ...] = ()


class _Metadata(Wire):
    name: str
    deletion_timestamp: str | None = None


class _Pod(Wire):
    metadata: _Metadata
    status: _Status


class _Pods(Wire):
    items: list[_Pod]


async def release_problems(
    access: Access, *, namespace: str, selector: str, scheme: str, port: int, wait: float
) -> list[str]:
    """What is still wrong after `wait` seconds. A new exporter needs a moment, and so do new rights."""
    deadline = time.monotonic() + wait
    async with connect(access) as (api, _), aiohttp.ClientSession(timeout=_TIMEOUT) as session:
        while True:
            try:
                pods = await _pods(api, namespace, selector)
            except ReadError as error:
                found = [f"The exporter's account cannot list pods: {error}. Check rbac.create and any NetworkPolicy."]
            else:
                verdicts = await asyncio.gather(*(_verdict(session, pod, scheme, port) for pod in pods))
                found = [
                    f"{pod.metadata.name}: {line}" for pod, lines in zip(pods, verdicts, strict=True) for line in lines
                ]
                if not pods:
                    found = [f"The exporter has no pod. `kubectl -n {namespace} get events` says why."]
            if not found or time.monotonic() >= deadline:
                return found
            await asyncio.sleep(RETRY_SECONDS)


async def _pods(api: Api, namespace: str, selector: str) -> list[_Pod]:
    query = {"labelSelector": selector, "fieldSelector": "status.phase!=Failed,status.phase!=Succeeded"}
    async with api.request(f"/api/v1/namespaces/{quote(namespace, safe='')}/pods", query=query) as response:
        pods = decode(await read_body(response, 16 * MI), _Pods).items
    return [pod for pod in pods if not pod.metadata.deletion_timestamp]


async def _verdict(session: aiohttp.ClientSession, pod: _Pod, scheme: str, port: int) -> list[str]:
    exporter = next((each for each in pod.status.container_statuses if each.name == "exporter"), _Container("exporter"))
    if "running" not in exporter.state or not pod.status.pod_ip:
        return [_why_down(pod, exporter)]
    url = URL.build(scheme=scheme, host=pod.status.pod_ip, port=port, path="/selftest")
    try:
        # Like the kubelet's probes, this sends no secret, and dials an address that the certificate does not name.
        with network_errors():
            async with session.get(url, ssl=False, allow_redirects=False) as response:
                text = (await read_body(response, MI)).decode(errors="replace")
    except ReadError as error:
        return [f"It does not answer: {error}. Check that no NetworkPolicy of your own keeps the test's pod out."]
    if response.status == 503 and text:
        return text.splitlines()
    return [] if response.status == 200 else [f"It answers {response.status}. Set image.tag to the chart's version."]


def _why_down(pod: _Pod, exporter: _Container) -> str:
    reasons = [each.reason for each in (*exporter.state.values(), *exporter.last_state.values()) if each.reason]
    fix = "Raise the memory in resources." if "OOMKilled" in reasons else "Read its events and its last log."
    return f"It is not running ({', '.join(reasons) or pod.status.phase}). {fix}"
