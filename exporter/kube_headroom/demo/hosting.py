"""Puts a simulated cluster on loopback."""

import json
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import web

from kube_headroom.demo.api_server import ApiServer
from kube_headroom.demo.cluster import SimulatedCluster
from kube_headroom.demo.objects import Object


def kubeconfig_text(cluster: Object, user: Object) -> str:
    return json.dumps(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "simulated", "cluster": cluster}],
            "users": [{"name": "simulated", "user": user}],
            "contexts": [{"name": "simulated", "context": {"cluster": "simulated", "user": "simulated"}}],
            "current-context": "simulated",
        }
    )


@asynccontextmanager
async def hosted(cluster: SimulatedCluster) -> AsyncIterator[Path]:
    """Gives a kubeconfig for the cluster. Its kubelets are reached through the API server."""
    app = web.Application()
    app.add_routes(ApiServer(cluster).routes())
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        with tempfile.TemporaryDirectory() as folder:
            kubeconfig = Path(folder, "kubeconfig")
            kubeconfig.write_text(kubeconfig_text({"server": f"http://127.0.0.1:{runner.addresses[0][1]}"}, {}))
            yield kubeconfig
    finally:
        await runner.cleanup()
