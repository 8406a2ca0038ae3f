"""The cluster that is read, and the user who reads it, are those of kubectl."""

import asyncio
import itertools
import json
import os
import sys
from pathlib import Path

import pytest
from aiohttp import web

from kube_headroom.errors import HeadroomError
from kube_headroom.sources.api import credentials
from kube_headroom.sources.api.contexts import choose_context
from kube_headroom.sources.api.credentials import Credentials
from kube_headroom.sources.api.kubeconfig import read_login
from kube_headroom.sources.connection import connect
from kube_headroom.sources.options import Access
from support.cluster import encoded
from support.program import run_program

SAMPLES = Path(__file__).parent / "kubeconfigs"
ORDERS = list(itertools.permutations(sorted(SAMPLES.iterdir()), 3))


async def kubectl(paths, *arguments):
    env = os.environ | {"KUBECONFIG": os.pathsep.join(map(str, paths))}
    child = await asyncio.create_subprocess_exec("kubectl", *arguments, env=env, stdout=asyncio.subprocess.PIPE)
    output, _ = await child.communicate()
    assert child.returncode == 0
    return output


def write(path, *, current=None, **named):
    """Each keyword is a kind of entry, and gives the fields by name."""
    config = {f"{kind}s": [{"name": name, kind: each} for name, each in all.items()] for kind, all in named.items()}
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "Config", "current-context": current} | config))
    return path


async def test_the_first_file_that_sets_a_context_wins_and_empty_ones_are_passed_over():
    login = await read_login([str(SAMPLES / f"{name}.yaml") for name in ("empty", "no-context", "first", "second")], "")
    assert (login.context, login.server) == ("first", "https://first.invalid")
    assert dict(login.headers) == {"Authorization": "Bearer not-a-token-first", "Impersonate-User": "read-only-user"}


@pytest.mark.programs
async def test_every_order_of_files_gives_kubectls_context():
    for paths in ORDERS:
        shown = json.loads(await kubectl(paths, "config", "view", "--minify", "--raw", "-o", "json"))
        expected = (shown["current-context"], shown["clusters"][0]["cluster"], shown["users"][0]["user"])
        assert choose_context(paths) == expected


USERS = {
    "impersonation": {
        "token": "t",
        "as": "jane",
        "as-uid": "7",
        "as-groups": ["a", "b"],
        "as-user-extra": {"acme.com/project": ["x", "y"]},
    },
    "a relative token file": {"tokenFile": "token"},
    "a token and a token file": {"token": "stale", "tokenFile": "token"},
    "empty fields": {"token": "", "tokenFile": "token", "client-certificate-data": "", "as": ""},
    "a relative certificate": {"client-certificate": "client.pem", "client-key": "client.pem"},
    "a relative plugin": {
        "exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "./plugin", "interactiveMode": "Never"}
    },
    "a password": {"username": "jane", "password": "s3cret"},
}


@pytest.mark.programs
@pytest.mark.parametrize(
    ("user", "origin"),
    [
        *((user, "https://") for user in USERS),
        ("impersonation", "https://jane:s3%2Fcret@"),
        ("impersonation", "http://"),
    ],
)
async def test_the_server_hears_from_us_what_it_hears_from_kubectl(site, tmp_path, monkeypatch, user, origin):
    """The cluster, the user and a rival of each are in three files, in folders of their own."""
    heard = []

    async def note(request):
        identity = ("authorization", "impersonate")
        headers = [(name.lower(), value) for name, value in request.headers.items()]
        heard.append((request.path, sorted(each for each in headers if each[0].startswith(identity))))
        return web.Response()

    site.api_fault = note
    if origin == "http://":
        await site.stop_api()
        site.api_tls = None
        await site.start_api()
    cluster = {"server": f"{origin}127.0.0.1:{site.port}", "certificate-authority": "ca.crt"}
    context = {"mine": {"cluster": "c", "user": "u"}}
    rival = {"server": f"https://127.0.0.1:{site.port}/rival", "certificate-authority-data": encoded(site.ca.cert_pem)}
    paths = [
        write(tmp_path / "clusters/config", current="mine", context=context, cluster={"c": cluster}),
        tmp_path / "absent",
        write(tmp_path / "users/config", user={"u": USERS[user]}),
        write(tmp_path / "rival/config", current="other", cluster={"c": rival}, user={"u": {"token": "rival"}}),
    ]
    site.ca.cert_pem.write_to_path(tmp_path / "clusters/ca.crt")
    site.ca.issue_cert("jane").private_key_and_cert_chain_pem.write_to_path(tmp_path / "users/client.pem")
    (tmp_path / "users/token").write_text("from-file\n")
    issued = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "issued"}}
    (tmp_path / "users/plugin").write_text(f"#!{sys.executable}\nprint({json.dumps(issued)!r})")
    (tmp_path / "users/plugin").chmod(0o700)

    await kubectl(paths, "get", "--raw", "/version")
    from_kubectl = heard[-1]
    heard.clear()
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(map(str, paths)))
    async with connect(Access()) as (api, _), api.request("/version"):
        assert heard == [from_kubectl]


def two_contexts(path, current, user=None, server="https://a.invalid"):
    contexts = {name: {"cluster": name, "user": "u"} for name in "ab"}
    clusters = {"a": {"server": server}, "b": {"server": "https://b.invalid"}}
    return write(path, current=current, context=contexts, cluster=clusters, user={"u": user or {"token": "t"}})


async def test_a_renewal_stays_with_its_context(tmp_path):
    found = Credentials(Access(kubeconfig=two_contexts(tmp_path / "config", "a")))
    await found.load()
    two_contexts(tmp_path / "config", "b", {"token": "renewed"})
    assert await found.renew(found.login)
    assert (found.login.server, found.login.authorization) == ("https://a.invalid", "Bearer renewed")


async def test_in_a_pod_the_users_own_kubeconfig_comes_before_the_pods_account(site, tmp_path, monkeypatch):
    site.ca.cert_pem.write_to_path(tmp_path / "ca.crt")
    (tmp_path / "token").write_text("the pod's")
    monkeypatch.setattr(credentials, "SERVICE_ACCOUNT", tmp_path)
    monkeypatch.delenv("KUBECONFIG")
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "pod.invalid")
    monkeypatch.setenv("HOME", str(tmp_path))
    in_pod, with_file = Credentials(Access()), Credentials(Access())
    await in_pod.load()
    two_contexts(tmp_path / ".kube/config", "a")
    await with_file.load()
    await in_pod.load()
    assert in_pod.login.in_cluster and with_file.login.context == "a"


@pytest.mark.parametrize(
    ("user", "server", "cause"),
    [
        ({"token": "s3cret\ns3cret"}, "https://a.invalid", "line break"),
        ({"token": "s3cret", "as-groups": ["admins"]}, "https://a.invalid", "without as"),
        (None, "https://s3cret:12/s3cret@a.invalid", "http or https URL"),
    ],
)
async def test_a_bad_login_is_named_but_not_quoted(tmp_path, user, server, cause):
    with pytest.raises(HeadroomError, match=cause) as refused:
        await Credentials(Access(kubeconfig=two_contexts(tmp_path / "config", "a", user, server))).load()
    assert "s3cret" not in str(refused.value)


async def test_a_password_in_the_servers_url_is_not_shown(site):
    kubeconfig = site.kubeconfig(server=f"https://jane:s3cret@127.0.0.1:{site.port}")
    outcome = await run_program("check", "--kubeconfig", kubeconfig)
    assert outcome.code == 2 and "401" in outcome.stderr and "s3cret" not in outcome.stdout + outcome.stderr
