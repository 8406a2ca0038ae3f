"""The cluster that is read, and the user who reads it, are those of kubectl."""

import asyncio
import base64
import itertools
import json
import os
import ssl
import sys
import time
from pathlib import Path

import msgspec
import pytest
import trustme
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


async def kubectl(paths, *arguments, succeeds=True):
    env = os.environ | {"KUBECONFIG": os.pathsep.join(map(str, paths))}
    child = await asyncio.create_subprocess_exec("kubectl", *arguments, env=env, stdout=asyncio.subprocess.PIPE)
    output, _ = await child.communicate()
    assert (child.returncode == 0) == succeeds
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
        assert tuple(msgspec.to_builtins(choose_context(paths))) == expected


def oidc_user(expires, issuer="https://issuer.invalid"):
    claims = base64.urlsafe_b64encode(json.dumps({"exp": int(expires)}).encode()).decode().rstrip("=")
    config = {"id-token": f"e30.{claims}.s3cret", "refresh-token": "s3cret", "idp-issuer-url": issuer}
    return {"auth-provider": {"name": "oidc", "config": config | {"client-id": "a", "client-secret": "s3cret"}}}


EXEC_VERSION = "client.authentication.k8s.io/v1"
PLUGIN = {"apiVersion": EXEC_VERSION, "command": "./plugin", "interactiveMode": "Never"}
USERS = {
    "an OIDC token": oidc_user(2**32),
    "a token and an OIDC token": oidc_user(2**32) | {"token": "t"},
    "a token and a plugin": {"token": "t", "exec": PLUGIN},
    "a certificate and a plugin": {"client-certificate": "client.pem", "client-key": "client.pem", "exec": PLUGIN},
    "nulls": {"token": "t", "as-groups": None, "exec": None},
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
    "a relative plugin": {"exec": PLUGIN},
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


async def refusal(path):
    with pytest.raises(HeadroomError) as refused:
        await Credentials(Access(kubeconfig=path)).load()
    return str(refused.value)


async def test_an_expired_oidc_token_is_left_for_kubectl_to_refresh(site):
    path = site.kubeconfig(user=oidc_user(time.time() - 1, issuer=f"https://127.0.0.1:{site.port}"))
    before = path.read_bytes()
    outcome = await run_program("check", "--kubeconfig", path)
    assert outcome.code == 2 and "run `kubectl get nodes` once" in outcome.stderr and "s3cret" not in outcome.stderr
    assert not site.api_requests and path.read_bytes() == before


async def test_the_oidc_token_that_kubectl_saved_is_taken_when_ours_expires(tmp_path, monkeypatch):
    now = time.time()
    found = Credentials(Access(kubeconfig=two_contexts(tmp_path / "config", "a", oidc_user(now + 600))))
    await found.load()
    two_contexts(tmp_path / "config", "a", renewed := oidc_user(now + 1800))
    monkeypatch.setattr(time, "time", lambda: now + 601)
    assert (await found.current()).authorization == "Bearer " + renewed["auth-provider"]["config"]["id-token"]


# The cluster's fields and the user's, as YAML, and what the refusal names.
TYPED = [
    ('insecure-skip-tls-verify: "false"', "token: t", "insecure-skip-tls-verify"),
    ('insecure-skip-tls-verify: "true"', "token: t", "insecure-skip-tls-verify"),
    ('insecure-skip-tls-verify: ""', "token: t", "insecure-skip-tls-verify"),
    ("insecure-skip-tls-verify: 1", "token: t", "insecure-skip-tls-verify"),
    ("insecure-skip-tls-verify: true, certificate-authority: ca.crt", "token: t", "keep one"),
    ("insecure-skip-tls-verify: true", "token: t", None),
    ("insecure-skip-tls-verify: yes", "token: t", None),
    ("insecure-skip-tls-verify: no, certificate-authority: ca.crt", "token: t", None),
    ("insecure-skip-tls-verify: null, certificate-authority: ca.crt", "token: 2024-01-01, unknown: 1", None),
    ("certificate-authority: ca.crt", "token: 12345", "user.token"),
    ("certificate-authority: ca.crt", "token: t, as: jane, as-groups: admins", "as-groups"),
    ("certificate-authority: ca.crt", 'exec: {command: "true", provideClusterInfo: "false"}', "provideClusterInfo"),
    ("certificate-authority: ca.crt", "auth-provider: {name: gcp}", "exec plugin"),
]


def typed_kubeconfig(site, cluster, user):
    site.ca.cert_pem.write_to_path(site.folder / "ca.crt")
    (path := site.folder / "config").write_text(f"""
        current-context: a
        contexts: [{{name: a, context: {{cluster: a, user: a}}}}]
        clusters: [{{name: a, cluster: {{server: "https://127.0.0.1:{site.port}", {cluster}}}}}]
        users: [{{name: a, user: {{{user}}}}}]
    """)
    return path


@pytest.mark.parametrize(("cluster", "user", "cause"), TYPED)
async def test_values_are_read_by_their_types(site, cluster, user, cause):
    path = typed_kubeconfig(site, cluster, user)
    if cause:
        assert cause in await refusal(path)
    else:
        assert (await read_login([str(path)], "")).verify == ("ca.crt" in cluster)


async def answer_everyone(_):
    return web.Response()


@pytest.mark.programs
@pytest.mark.parametrize(("cluster", "user", "cause"), TYPED)
async def test_kubectl_refuses_the_same_files(site, cluster, user, cause):
    site.api_fault = answer_everyone
    await kubectl([typed_kubeconfig(site, cluster, user)], "get", "--raw", "/version", succeeds=not cause)


@pytest.mark.programs
@pytest.mark.parametrize("cluster_info", [True, False])
async def test_a_plugin_is_told_what_kubectl_tells_it(site, tmp_path, cluster_info):
    issued = json.dumps({"apiVersion": EXEC_VERSION, "kind": "ExecCredential", "status": {"token": "t"}})
    script = f"""import os, sys; print({issued!r})
print(os.environ["KUBERNETES_EXEC_INFO"], file=open(os.environ["TOLD"], "w"))"""
    plugin = PLUGIN | {"command": sys.executable, "args": ["-c", script], "provideClusterInfo": cluster_info}
    plugin["env"] = [{"name": "TOLD", "value": str(told := tmp_path / "told")}]
    extensions = [{"name": "client.authentication.k8s.io/exec", "extension": {"audience": "a"}}]
    path = site.kubeconfig(user={"exec": plugin}, extensions=extensions, tls_server_name="127.0.0.1")
    site.api_fault = answer_everyone
    await kubectl([path], "get", "--raw", "/version")
    by_kubectl = json.loads(told.read_text())
    told.unlink()
    await read_login([str(path)], "")
    assert json.loads(told.read_text()) == by_kubectl


def python_plugin(script):
    return {"exec": PLUGIN | {"command": sys.executable, "args": ["-c", script]}}


async def test_a_plugin_can_issue_a_certificate(site):
    issued = site.ca.issue_cert("jane")
    status = {
        "clientCertificateData": issued.cert_chain_pems[0].bytes().decode(),
        "clientKeyData": issued.private_key_pem.bytes().decode(),
    }
    site.ca.configure_trust(site.api_tls)
    site.api_tls.verify_mode = ssl.CERT_REQUIRED
    user = python_plugin(f"print({json.dumps({'apiVersion': EXEC_VERSION, 'status': status})!r})")
    async with connect(Access(kubeconfig=site.kubeconfig(user=user))) as (api, _), api.request("/api/v1/nodes") as got:
        assert got.status == 200


@pytest.mark.parametrize(
    ("user", "cause"),
    [
        (python_plugin("print('s3cret')"), "no ExecCredential"),
        (python_plugin("print('s3cret'); exit('Log in\\nagain')"), "exit code 1. Log in again"),
        (python_plugin("""print('{"apiVersion": "v0", "status": {"token": "s3cret"}}')"""), "another apiVersion"),
        (python_plugin(f"""print('{{"apiVersion": "{EXEC_VERSION}", "status": {{}}}}')"""), "must issue a token"),
        ({"exec": PLUGIN | {"command": "login --password s3cret"}}, "only the program"),
        ({"exec": PLUGIN | {"installHint": "Install\nit."}}, "plugin is not installed. Install it."),
    ],
)
async def test_a_plugins_failure_is_named_without_its_secrets(tmp_path, user, cause):
    message = await refusal(two_contexts(tmp_path / "config", "a", user))
    assert cause in message and "s3cret" not in message


KEY = trustme.CA().private_key_pem.bytes().decode()
PASTED = {"key": KEY, "key in base64": base64.b64encode(KEY.encode()).decode(), "token": "abcdef.0123456789abcdef"}


def quotes(message, secret):
    secret = secret.replace("PRIVATE KEY", "")
    return any(secret[at : at + 12] in message for at in range(len(secret) - 12))


@pytest.mark.parametrize("pasted", PASTED)
@pytest.mark.parametrize("suffix", ["", "-data"])
@pytest.mark.parametrize("field", ["client-key", "client-certificate", "certificate-authority"])
async def test_a_secret_in_the_wrong_field_is_not_quoted(site, field, suffix, pasted):
    given = {field + suffix: PASTED[pasted]}
    of_cluster = {"certificate-authority-data": ""} | given
    message = await refusal(site.kubeconfig(**of_cluster) if "authority" in field else site.kubeconfig(user=given))
    assert (field in message or "certificate or key" in message) and not quotes(message, PASTED[pasted])


async def test_a_token_under_token_file_is_not_quoted(site):
    message = await refusal(site.kubeconfig(user={"tokenFile": "s3cret"}))
    assert "tokenFile" in message and "s3cret" not in message


@pytest.mark.parametrize("form", [str, lambda text: base64.b64encode(text.encode()).decode()])
async def test_a_kubeconfig_in_place_of_its_path_is_not_quoted(monkeypatch, form):
    monkeypatch.setenv("KUBECONFIG", content := form((SAMPLES / "first.yaml").read_text()))
    message = await refusal(None)
    assert "no kubeconfig" in message and not quotes(message, content)


async def test_a_key_in_place_of_the_kubelets_ca_is_not_quoted(site):
    flags = ("--kubeconfig", site.kubeconfig(), "--kubelet-access", "direct", f"--kubelet-ca={KEY}")
    outcome = await run_program("check", *flags)
    assert "cannot use --kubelet-ca" in outcome.stderr and not quotes(outcome.stderr, KEY)
