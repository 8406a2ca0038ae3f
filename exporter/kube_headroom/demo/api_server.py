"""The part of the Kubernetes API that the exporter uses, served from a simulated cluster."""

import asyncio
import contextlib
import itertools

import msgspec
from aiohttp import web

from kube_headroom.demo.cluster import ObjectTable, SimulatedCluster
from kube_headroom.demo.kubelet import Kubelet

KUBELET_TOKEN = "simulated-kubelet-token"
OPEN_LISTS = 32


class ApiServer:
    def __init__(self, cluster: SimulatedCluster) -> None:
        self._cluster = cluster
        self._lists: dict[int, tuple[int, list[bytes]]] = {}  # snapshots that are being paged through
        self._list_numbers = itertools.count()

    def routes(self) -> list[web.RouteDef]:
        collections = (
            "/api/v1/{resource}",
            "/apis/{group}/{version}/{resource}",
            "/apis/{group}/{version}/namespaces/{namespace}/{resource}",
        )
        return [
            *(web.get(path, self._collection) for path in collections),
            web.get("/api/v1/nodes/{name:[^/]+}/proxy{path:/.*}", self._proxy),
            web.post("/api/v1/namespaces/{namespace}/serviceaccounts/{name}/token", self._token),
        ]

    async def _collection(self, request: web.Request) -> web.StreamResponse:
        table = self._cluster.tables.get(request.match_info["resource"])
        if table is None:
            return status(404, "the server could not find the requested resource")
        return await self._watch(request, table) if "watch" in request.query else self._page(request, table)

    def _page(self, request: web.Request, table: ObjectTable) -> web.Response:
        if "continue" in request.query:
            number, start = map(int, request.query["continue"].split("-"))
        else:
            number, start = next(self._list_numbers), 0
            self._lists[number] = (self._cluster.version, _selected(table, request.query.get("fieldSelector", "")))
            self._lists.pop(number - OPEN_LISTS, None)
        if number not in self._lists:
            return status(410, "The provided continue parameter is too old")
        version, objects = self._lists[number]
        end = start + int(request.query.get("limit", len(objects)))
        metadata: dict[str, str | int] = {"resourceVersion": str(version)}
        if end < len(objects):
            metadata |= {"continue": f"{number}-{end}", "remainingItemCount": len(objects) - end}
        else:
            del self._lists[number]
        body = b'{"metadata":%b,"items":[%b]}' % (msgspec.json.encode(metadata), b",".join(objects[start:end]))
        return web.Response(body=body, content_type="application/json")

    async def _watch(self, request: web.Request, table: ObjectTable) -> web.StreamResponse:
        response = web.StreamResponse(headers={"Content-Type": "application/json"})
        await response.prepare(request)
        since = int(request.query["resourceVersion"])
        if since < table.compacted:
            expired = {
                "type": "ERROR",
                "object": {"kind": "Status", "code": 410, "message": "too old resource version"},
            }
            await response.write(msgspec.json.encode(expired) + b"\n")
            return response
        queue: asyncio.Queue[bytes] = asyncio.Queue()
        for version, line in table.history:
            if version > since:
                queue.put_nowait(line)
        table.watchers.append(queue)
        try:
            with contextlib.suppress(TimeoutError, ConnectionError):
                async with asyncio.timeout(int(request.query.get("timeoutSeconds", 300))):
                    while True:
                        await response.write(await queue.get())
        finally:
            table.watchers.remove(queue)
        return response

    async def _proxy(self, request: web.Request) -> web.Response:
        kubelet = self._cluster.kubelets.get(request.match_info["name"])
        if kubelet is None or kubelet.down:
            return status(503, "error trying to reach service: connect: connection refused")
        return kubelet_response(kubelet, request.match_info["path"])

    async def _token(self, _: web.Request) -> web.Response:
        return web.json_response({"status": {"token": KUBELET_TOKEN}}, status=201)


def status(code: int, message: str) -> web.Response:
    return web.json_response({"kind": "Status", "status": "Failure", "code": code, "message": message}, status=code)


def kubelet_response(kubelet: Kubelet, path: str) -> web.Response:
    body = kubelet.reply(path)
    return web.Response(status=404 if body is None else 200, body=body)


def _selected(table: ObjectTable, field_selector: str) -> list[bytes]:
    """Only spec.nodeName=NAME is understood."""
    node = field_selector.partition("spec.nodeName=")[2]
    mark = b'"nodeName":%b' % msgspec.json.encode(node)
    return [item for item in table.objects.values() if not node or mark in item]
