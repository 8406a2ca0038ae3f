"""The simulated cluster behind real sockets and TLS, with ways to make it fail."""

import asyncio
import base64
import json
import socket
import ssl
from collections import deque

import trustme
from aiohttp import web

from kube_headroom.demo.api_server import KUBELET_TOKEN, ApiServer, kubelet_response, status
from kube_headroom.demo.cluster import SimulatedCluster
from kube_headroom.demo.hosting import kubeconfig_text


def service_account_token(name, secret="signature"):
    claims = json.dumps({"sub": f"system:serviceaccount:monitoring:{name}"}).encode()
    return f"header.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}.{secret}"


def server_tls(ca, *names, **options):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    ca.issue_cert(*names, **options).configure_cert(context)
    return context


def encoded(blob):
    return base64.b64encode(blob.bytes()).decode()


class Site:
    """`cluster` holds the objects. A fault is an async function of the request (and, for a kubelet, the node's name)
    that returns a response, or None to let the request through."""

    def __init__(self, folder, cluster=None, ca=None):
        self.cluster = cluster or SimulatedCluster()
        self.folder = folder
        self.ca = ca or trustme.CA()
        self.api_tls = server_tls(self.ca, "127.0.0.1")
        self.kubelet_tls = self.api_tls
        self.token = service_account_token("headroom")
        self.prefix = ""
        self.port = 0
        self.forbidden = set()  # resources, such as "pods" or "nodes/proxy"
        self.api_fault = None
        self.kubelet_fault = None
        self.api_requests = deque(maxlen=10_000)  # (method, path with query)
        self.kubelet_requests = deque(maxlen=10_000)  # (node, path, Authorization)
        self._api = None
        self._kubelet_servers = {}
        self._nodes_at = {}
        self._held = {}  # by address
        self._kubelets = web.Server(self._serve_kubelet, access_log=None, handler_cancellation=True)

    async def __aenter__(self):
        await self.start_api()
        return self

    async def __aexit__(self, *_):
        await self.stop_api()
        for server in self._kubelet_servers.values():
            server.close()
        await _hang_up(self._kubelets)
        for address in list(self._held):
            self._release(*address)

    async def start_api(self):
        """On the same port as before."""

        @web.middleware
        async def gate(request, handler):
            return await self._gate(request, handler)

        app = web.Application(middlewares=[gate])
        app.add_routes(
            web.route(each.method, self.prefix + each.path, each.handler) for each in ApiServer(self.cluster).routes()
        )
        self._api = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await self._api.setup()
        self._release("127.0.0.1", self.port)
        await web.TCPSite(self._api, "127.0.0.1", self.port, ssl_context=self.api_tls).start()
        self.port = self._api.addresses[0][1]

    async def stop_api(self):
        if self._api:
            for site in self._api.sites:
                await site.stop()
            self._hold("127.0.0.1", self.port)
            await _hang_up(self._api.server)
            await self._api.cleanup()
            self._api = None

    def kubeconfig(self, *, user=None, **cluster):
        """Keyword arguments are the cluster's fields, with underscores for hyphens."""
        fields = {
            "server": f"https://127.0.0.1:{self.port}{self.prefix}",
            "certificate-authority-data": encoded(self.ca.cert_pem),
        } | {key.replace("_", "-"): value for key, value in cluster.items()}
        path = self.folder / "kubeconfig"
        path.write_text(kubeconfig_text(fields, user or {"token": self.token}))
        return path

    async def add_node(self, name, *machine, **options):
        """A node whose kubelet can be read directly as well as through the API server."""
        kubelet = self.cluster.add_node(name, *machine, **options)
        await self.open_kubelet(name)
        return kubelet

    async def open_kubelet(self, name, *, host="127.0.0.1", port=0, tls=None):
        loop = asyncio.get_running_loop()
        self._release(host, port)
        server = await loop.create_server(self._kubelets, host, port, ssl=tls or self.kubelet_tls)
        self._kubelet_servers[name] = server
        port = server.sockets[0].getsockname()[1]
        self._nodes_at[host, port] = name
        node = self.cluster.get("nodes", name)
        node["status"]["addresses"][0]["address"] = host
        node["status"]["daemonEndpoints"] = {"kubeletEndpoint": {"Port": port}}
        self.cluster.put("nodes", node)
        return port

    def close_kubelet(self, name):
        server = self._kubelet_servers.pop(name)
        address = server.sockets[0].getsockname()[:2]
        server.close()
        self._hold(*address)
        for connection in self._kubelets.connections:
            if connection.transport and self._node_of(connection.transport) == name:
                connection.transport.abort()

    def _hold(self, host, port):
        """A closed port stays ours and refuses, or another test's server could get it and answer in its place."""
        held = self._held[host, port] = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
        held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        held.bind((host, port))

    def _release(self, host, port):
        if held := self._held.pop((host, port), None):
            held.close()

    async def _gate(self, request, handler):
        self.api_requests.append((request.method, request.path_qs))
        if self.api_fault and (reply := await self.api_fault(request)) is not None:
            return reply
        if request.headers.get("Authorization") != f"Bearer {self.token}" and not request.get_extra_info("peercert"):
            return status(401, "Unauthorized")
        resource = request.match_info.get("resource") or ("nodes/proxy" if request.method == "GET" else "token")
        if resource in self.forbidden:
            return status(403, f'{resource} is forbidden: User "headroom" cannot list resource "{resource}"')
        return await handler(request)

    async def _serve_kubelet(self, request):
        name, authorization = self._node_of(request.transport), request.headers.get("Authorization")
        self.kubelet_requests.append((name, request.path, authorization))
        if self.kubelet_fault and (reply := await self.kubelet_fault(request, name)) is not None:
            return reply
        if authorization != f"Bearer {KUBELET_TOKEN}" and not request.get_extra_info("peercert"):
            return web.Response(status=401, text="Unauthorized")
        return kubelet_response(self.cluster.kubelets[name], request.path)

    def _node_of(self, transport):
        return self._nodes_at.get((transport.get_extra_info("sockname") or ())[:2])


async def _hang_up(server):
    for connection in server.connections:
        if connection.transport:
            connection.transport.abort()
    await asyncio.sleep(0)
    await server.shutdown(0.05)
