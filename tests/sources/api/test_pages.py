"""The server prepares a list's next page while we decode the last."""

import asyncio
import json
import threading
from contextlib import aclosing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from kube_headroom.demo.objects import pod_object
from kube_headroom.sources.api import client
from kube_headroom.sources.connection import connect
from kube_headroom.sources.kinds import PODS
from kube_headroom.sources.options import Access
from support.program import PATIENCE, eventually

PAGES = 3


@pytest.mark.parametrize("metadata_last", [False, True], ids=["built-in kind", "custom resource"])
async def test_the_next_page_is_asked_for_before_the_last_is_decoded(site, monkeypatch, metadata_last):
    """The server has a thread of its own, since decoding holds up the event loop."""
    asked = [threading.Event() for _ in range(PAGES)]

    class Lists(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            number = int(parse_qs(urlsplit(self.path).query).get("continue", ["0"])[0])
            asked[number].set()
            metadata = {"continue": str(number + 1)} if number + 1 < PAGES else {}
            page = {"apiVersion": "v1", "metadata": metadata, "items": [pod_object(str(number), "a")]}
            body = json.dumps(page, sort_keys=metadata_last, separators=",:").encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def decode_once_asked(body, kind, decode=client._page):
        page = decode(body, kind)
        if token := page.metadata.next_page:
            assert asked[int(token)].wait(PATIENCE)
        return page

    monkeypatch.setattr(client, "_page", decode_once_asked)
    with ThreadingHTTPServer(("127.0.0.1", 0), Lists) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            kubeconfig = site.kubeconfig(server=f"http://127.0.0.1:{server.server_port}")
            async with connect(Access(kubeconfig=kubeconfig)) as (api, _):
                assert [page.items[0].metadata.name async for page in api.pages(PODS)] == ["0", "1", "2"]
        finally:
            server.shutdown()


async def test_a_list_that_is_given_up_leaves_no_request_open(site, monkeypatch):
    waiting = []

    async def hold_the_second_page(request):
        if "continue" in request.query:
            waiting.append(request.transport)
            await asyncio.Event().wait()

    monkeypatch.setattr(client, "PAGE_SIZE", 1)
    for name in "abc":
        site.cluster.put("pods", pod_object(name, "a"))
    site.api_fault = hold_the_second_page
    async with connect(Access(kubeconfig=site.kubeconfig())) as (api, _):
        async with aclosing(api.pages(PODS)) as pages:
            await anext(pages)
            await eventually(lambda: waiting)
        await eventually(waiting[0].is_closing, patience=30)
