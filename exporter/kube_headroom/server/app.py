"""The exporter's HTTP routes."""

from aiohttp import web
from aiohttp.typedefs import Handler

from kube_headroom.server import api, page, selftest
from kube_headroom.server.exporter import Exporter
from kube_headroom.server.scrape import Scrapes

_PROBES = ("/healthz", "/readyz", "/selftest")


def make_app(exporter: Exporter, *, demand_certificate: bool) -> web.Application:
    async def healthz(_: web.Request) -> web.Response:
        return _probe(exporter.healthy, "a background task has died")

    async def readyz(_: web.Request) -> web.Response:
        return _probe(exporter.ready, "the first lists of nodes and pods are not in")

    async def verdict(_: web.Request) -> web.Response:
        problems = selftest.problems(exporter)
        return _probe(not problems, "\n".join(problems))

    app = web.Application(middlewares=[_client_certificate] if demand_certificate else [])
    app.router.add_get("/metrics", Scrapes(exporter).handle)
    app.router.add_get("/healthz", healthz)
    app.router.add_get("/readyz", readyz)
    app.router.add_get("/selftest", verdict)
    app.add_routes(page.routes(exporter))
    app.add_routes(api.routes(exporter))
    return app


def _probe(good: bool, otherwise: str) -> web.Response:
    return web.Response(text="ok\n") if good else web.Response(status=503, text=f"{otherwise}\n")


@web.middleware
async def _client_certificate(request: web.Request, handler: Handler) -> web.StreamResponse:
    if request.path not in _PROBES and not request.get_extra_info("peercert"):
        return web.Response(status=403, text="a client certificate is required\n")
    return await handler(request)
