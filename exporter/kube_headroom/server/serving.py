"""Runs the exporter."""

import asyncio
import logging
from collections.abc import Callable

from aiohttp import web

from kube_headroom.errors import HeadroomError, first_error
from kube_headroom.history.history import NodeHistory
from kube_headroom.server.app import make_app
from kube_headroom.server.exporter import Exporter
from kube_headroom.server.live_policy import LivePolicy
from kube_headroom.server.options import Listener, Options
from kube_headroom.server.tls import ServerTls
from kube_headroom.sources.connection import connect

log = logging.getLogger(__name__)

SHUTDOWN_SECONDS = 1


async def run_exporter(
    options: Options,
    histories: dict[str, NodeHistory] | None = None,
    on_listening: Callable[[str], None] = lambda url: None,
) -> None:
    """`histories` is the past of nodes that it starts with, which only the demo has."""
    listener = options.listener
    policy = LivePolicy(options)
    tls = ServerTls(listener) if listener.certificate else None
    async with connect(options.access) as (api, kubelets):
        log.info("reading %s", api.credentials.login.title)
        exporter = Exporter(options, policy, api, kubelets)
        exporter.history.nodes.update(histories or {})
        app = make_app(exporter, demand_certificate=listener.client_ca is not None)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=SHUTDOWN_SECONDS)
        await runner.setup()
        try:
            on_listening(await _listen(runner, listener, tls))
            await _work(exporter, tls)
            await asyncio.Event().wait()  # /healthz now fails, which is what gets the pod restarted
        finally:
            await runner.cleanup()


async def _listen(runner: web.AppRunner, listener: Listener, tls: ServerTls | None) -> str:
    try:
        await web.TCPSite(runner, listener.host, listener.port, ssl_context=tls.context if tls else None).start()
    except (OSError, UnicodeError) as error:
        raise HeadroomError(f"cannot listen on {listener.host or ''}:{listener.port}: {error}") from None
    host, port = runner.addresses[0][:2]
    origin = f"{'https' if tls else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"
    log.info("serving metrics at %s/metrics and the status page at %s/", origin, origin)
    return origin


async def _work(exporter: Exporter, tls: ServerTls | None) -> None:
    """Returns if a background task dies. A wrong set-up is raised instead."""
    try:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(exporter.run())
            if tls:
                tasks.create_task(tls.follow())
    except ExceptionGroup as group:
        error = first_error(group)
        if isinstance(error, HeadroomError):
            raise error from None
        log.critical("a background task has died", exc_info=error)
