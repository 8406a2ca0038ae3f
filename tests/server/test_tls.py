"""/metrics over TLS."""

import ssl

import aiohttp
import pytest
import trustme

from support.program import eventually


def write_certificate(ca, folder):
    issued = ca.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(folder / "tls.crt")
    issued.private_key_pem.write_to_path(folder / "tls.key")
    ca.cert_pem.write_to_path(folder / "ca.crt")
    return "--tls-cert", folder / "tls.crt", "--tls-key", folder / "tls.key", "--tls-client-ca", folder / "ca.crt"


def client(trusting, issuer=None):
    context = ssl.create_default_context()
    trusting.configure_trust(context)
    if issuer:
        issuer.issue_cert("prometheus").configure_cert(context)
    return context


async def status_for(exporter, tls, path="/metrics"):
    exporter.tls = tls
    try:
        return (await exporter.get(path))[0]
    except aiohttp.ClientError:
        return None


@pytest.fixture
def ca():
    return trustme.CA()


async def test_only_the_probes_need_no_client_certificate(serve, ca, tmp_path):
    exporter = await serve(*write_certificate(ca, tmp_path))
    assert await status_for(exporter, client(ca, ca)) == 200
    assert await status_for(exporter, client(ca, trustme.CA())) is None
    assert [await status_for(exporter, client(ca), path) for path in ("/metrics", "/", "/healthz")] == [403, 403, 200]


async def test_a_renewed_certificate_and_ca_take_over_without_a_restart(serve, ca, tmp_path):
    exporter = await serve(*write_certificate(ca, tmp_path))
    renewed = trustme.CA()
    write_certificate(renewed, tmp_path)
    await eventually(lambda: "reloaded the TLS certificate" in exporter.log)
    assert await status_for(exporter, client(renewed, renewed)) == 200
    assert await status_for(exporter, client(renewed, ca)) is None
