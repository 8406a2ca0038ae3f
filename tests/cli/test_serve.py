"""A wrong set-up gives one message and exit 2."""

import asyncio
import json

import pytest
import trustme

from support.cluster import encoded
from support.forked import fork
from support.program import PATIENCE


async def refusal(*flags):
    process = await fork(["serve", "--listen", "127.0.0.1:0", *map(str, flags)])
    try:
        stderr = (await asyncio.wait_for(process.stderr.read(), PATIENCE)).decode()
        assert await process.wait() == 2 and "Traceback" not in stderr, stderr
    finally:
        process.kill()
    (message,) = (line for line in stderr.splitlines() if " INFO " not in line)
    return message


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--listen", "9877"], "HOST:PORT"),
        (["--interval", "nan"], "--interval"),
        (["--shards", "3"], "needs --shard"),
        (["--shards", "3", "--shard", "headroom-3"], "from 0 to 2"),
        (["--profile", "ekss"], "eks"),
        (["--policy", "absent.yaml"], "absent.yaml"),
        (["--tls-cert", "only.crt"], "--tls-key"),
        (["--tls-cert", "absent.crt", "--tls-key", "absent.key"], "absent.crt"),
        (["--tls-cert", "absent.crt", "--tls-key=-----BEGIN PRIVATE KEY----- MC4C"], "with the key (not shown"),
        (["--tls-cert=-----BEGIN CERTIFICATE-----\nMIIB", "--tls-key", "absent.key"], "cannot use (not shown"),
        (["--context", "other"], "other"),
        (["--kubelet-access", "direct", "--kubelet-ca", "absent.crt"], "absent.crt"),
        (["--kubelet-access", "direct", "--kubelet-service-account", "monitoring/headroom"], "second account"),
    ],
)
async def test_a_bad_flag(site, flags, cause):
    assert cause in await refusal("--kubeconfig", site.kubeconfig(), *flags)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "there is no kubeconfig"),
        ("", "empty"),
        ("- a list", "kubeconfig"),
        ("a:\n  token: 's3cret\nb: 'c'd", "YAML at line"),
    ],
)
async def test_a_bad_kubeconfig(tmp_path, text, cause):
    path = tmp_path / "config"
    if text is not None:
        path.write_text(text)
    message = await refusal("--kubeconfig", path)
    assert cause in message and str(path) in message and "s3cret" not in message


async def test_a_credential_plugin_that_is_not_installed(site):
    plugin = {"apiVersion": "client.authentication.k8s.io/v1", "command": "no-such-login-plugin"}
    assert "no-such-login-plugin" in await refusal("--kubeconfig", site.kubeconfig(user={"exec": plugin}))


async def test_a_busy_port(site):
    assert "in use" in await refusal("--kubeconfig", site.kubeconfig(), "--listen", f"127.0.0.1:{site.port}")


async def test_a_missing_right(site):
    site.forbidden.add("pods")
    assert "list and watch on nodes and pods" in await refusal("--kubeconfig", site.kubeconfig())


async def test_a_wrong_token(site):
    assert "401" in await refusal("--kubeconfig", site.kubeconfig(user={"token": "wrong"}))


async def test_a_wrong_certificate_authority(site):
    kubeconfig = site.kubeconfig(certificate_authority_data=encoded(trustme.CA().cert_pem))
    assert "certificate authority" in await refusal("--kubeconfig", kubeconfig)


@pytest.mark.parametrize("damage", ["token beside user", "env without value"])
async def test_a_damaged_kubeconfig_keeps_its_secrets(site, damage):
    env = [{"name": "KEY", "value": "s3cret"}, {"name": "EMPTY"}]
    path = site.kubeconfig(user={"exec": {"apiVersion": "v1", "command": "true", "args": ["s3cret"], "env": env}})
    if damage == "token beside user":
        config = json.loads(path.read_text())
        config["users"] = [{"name": "simulated", "token": "s3cret"}]
        path.write_text(json.dumps(config))
    message = await refusal("--kubeconfig", path)
    assert ("401" if damage == "token beside user" else "plugin failed") in message and "s3cret" not in message
