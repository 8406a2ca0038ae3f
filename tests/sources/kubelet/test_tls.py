"""A CA that is taken out is no longer trusted, on connections that are open either."""

import pytest
import trustme
from aiohttp import web

from kube_headroom.demo.api_server import status
from kube_headroom.sources.connection import connect
from kube_headroom.sources.decode.node import NodeObject, to_node
from kube_headroom.sources.kubelet import tls
from kube_headroom.sources.options import Access, KubeletAccess
from kube_headroom.sources.replies import ReadError, decode
from support.cluster import server_tls
from support.program import eventually


def pem(*authorities):
    return "".join(each.cert_pem.bytes().decode() for each in authorities)


@pytest.fixture
async def authorities(site, monkeypatch):
    """Each signs the kubelet of one node."""
    monkeypatch.setattr(tls, "LOOK_EVERY_SECONDS", -1)
    monkeypatch.setattr(tls, "ASK_EVERY_SECONDS", -1)
    by_node = {"old": trustme.CA(), "new": trustme.CA()}
    for name, authority in by_node.items():
        site.cluster.add_node(name)
        await site.open_kubelet(name, tls=server_tls(authority, "127.0.0.1"))
    return by_node


def direct(site, **options):
    return connect(Access(kubeconfig=site.kubeconfig(), kubelet_access=KubeletAccess.DIRECT, **options))


async def reached(site, kubelets):
    """The nodes whose kubelets were sent the token."""
    site.kubelet_requests.clear()
    for raw in site.cluster.tables["nodes"].objects.values():
        try:
            await kubelets.route.get(to_node(decode(raw, NodeObject)), "/configz")
        except ReadError as error:
            assert error.reason == "tls_unverified"
    return {name for name, _, _ in site.kubelet_requests}


async def test_a_ca_taken_out_of_the_file(site, authorities, tmp_path):
    connections = []

    async def note(request, _):
        connections.append(request.transport)

    site.kubelet_fault = note
    (bundle := tmp_path / "kubelets.crt").write_text("# Zürich\n" + pem(*authorities.values()))
    async with direct(site, kubelet_ca=bundle) as (_, kubelets):
        assert await reached(site, kubelets) == await reached(site, kubelets) == {"old", "new"}
        opened = set(connections)
        assert len(opened) == 2
        bundle.write_text(pem(authorities["new"]))
        assert await reached(site, kubelets) == {"new"}
        await eventually(lambda: all(each.is_closing() for each in opened), patience=30)


@pytest.mark.parametrize("content", [None, "", "-----BEGIN CERTIFICATE-----\nMII"])
async def test_a_file_that_stays_unusable_adds_no_trust_until_it_is_mended(site, authorities, tmp_path, content):
    (bundle := tmp_path / "kubelets.crt").write_text(whole := pem(*authorities.values()))
    async with direct(site, kubelet_ca=bundle) as (_, kubelets):
        assert await reached(site, kubelets) == {"old", "new"}
        bundle.unlink()
        if content is not None:
            bundle.write_text(content)
        assert await reached(site, kubelets) == {"old"}  # the first look is forgiven
        assert await reached(site, kubelets) == set()
        bundle.write_text(whole)
        assert await reached(site, kubelets) == {"old", "new"}


@pytest.mark.parametrize(
    ("later", "trusted"), [("rotated", {"new"}), ("emptied", set()), (404, set()), (503, {"old", "new"})]
)
async def test_a_ca_taken_out_of_openshifts_config_map(site, authorities, later, trusted):
    bundles = {"both": pem(*authorities.values()), "rotated": pem(authorities["new"]), "emptied": ""}
    state = "both"

    async def config_map(request):
        if not request.path.endswith("/kubelet-serving-ca"):
            return None
        return web.json_response({"data": {"ca-bundle.crt": bundles[state]}}) if state in bundles else status(state, "")

    site.api_fault = config_map
    async with direct(site) as (_, kubelets):
        assert await reached(site, kubelets) == {"old", "new"}
        state = later
        assert await reached(site, kubelets) == trusted
