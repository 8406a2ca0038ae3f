"""Runs a kubeconfig's credential plugin, by the ExecCredential protocol of client.authentication.k8s.io."""

import asyncio
import base64
import os
import shutil
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress
from datetime import datetime

import msgspec
from msgspec.structs import replace

from kube_headroom.errors import HeadroomError
from kube_headroom.sources.api.contexts import Cluster, Plugin
from kube_headroom.sources.api.login import Proof, quote_path
from kube_headroom.sources.decode.meta import Wire, epoch
from kube_headroom.text import shorten

PLUGIN_TIMEOUT_SECONDS = 120
_CLUSTER_EXTENSION = "client.authentication.k8s.io/exec"


class _Issued(Wire):
    token: str | None = None
    client_certificate_data: str | None = None
    client_key_data: str | None = None
    expiration_timestamp: datetime | None = None


class _ExecCredential(Wire):
    api_version: str
    status: _Issued


async def ask_plugin(plugin: Plugin, cluster: Cluster, authorities: str | None) -> Proof:
    spec: dict[str, object] = {"interactive": False}
    if plugin.provide_cluster_info:
        spec["cluster"] = _cluster_info(cluster, authorities)
    request = msgspec.json.encode({"kind": "ExecCredential", "apiVersion": plugin.api_version, "spec": spec})
    variables = {each.name: each.value for each in plugin.env} | {"KUBERNETES_EXEC_INFO": request.decode()}
    try:
        return _proof(await _run(plugin, variables), plugin.api_version)
    except TimeoutError:
        problem = "it did not finish; if it asks you to log in, run kubectl once first"
    except OSError as error:
        problem = f"it cannot be started: {error.strerror}"
    except HeadroomError as error:
        problem = str(error)
    except (msgspec.DecodeError, UnicodeDecodeError):  # what it printed is not quoted, since that may be a bare token
        problem = "it printed no ExecCredential"
    except ValueError:
        problem = "its command, args or env hold a character that is not allowed"
    raise HeadroomError(f"its credential plugin failed: {problem}")


def _cluster_info(cluster: Cluster, authorities: str | None) -> dict[str, object]:
    data = base64.b64encode((authorities or "").encode()).decode()
    told = replace(cluster, certificate_authority="", certificate_authority_data=data, extensions=())
    config = next((each.extension for each in cluster.extensions if each.name == _CLUSTER_EXTENSION), None)
    return {**msgspec.to_builtins(told), "config": config}


async def _run(plugin: Plugin, variables: dict[str, str]) -> bytes:
    if not (program := shutil.which(plugin.command)):
        # A whole command line under `command` can hold a secret.
        name = "its command, which must name only the program," if " " in plugin.command else quote_path(plugin.command)
        raise HeadroomError(f"{name} is not installed. {' '.join(plugin.install_hint.split())}".strip())
    child = await asyncio.create_subprocess_exec(
        program,
        *plugin.args,
        env=os.environ | variables,
        stdin=DEVNULL,
        stdout=PIPE,
        stderr=PIPE,
        start_new_session=True,
    )
    try:
        output, complaint = await asyncio.wait_for(child.communicate(), PLUGIN_TIMEOUT_SECONDS)
    finally:
        if child.returncode is None:
            _kill_with_children(child)
            await child.wait()
    if child.returncode:
        words = " ".join(complaint.decode(errors="replace").split())
        raise HeadroomError(f"it ended with exit code {child.returncode}. {shorten(words, 1000)}".strip())
    return output


def _proof(output: bytes, api_version: str) -> Proof:
    credential = msgspec.json.decode(output, type=_ExecCredential)
    if credential.api_version != api_version:
        raise HeadroomError("it answers with another apiVersion than the kubeconfig asks for")
    issued = credential.status
    certificate, key = issued.client_certificate_data, issued.client_key_data
    if bool(certificate) != bool(key) or not (issued.token or key):
        raise HeadroomError("it must issue a token, or a certificate with its key")
    return Proof(
        authorization=f"Bearer {issued.token}".strip() if issued.token else None,
        client_pem=f"{certificate}\n{key}" if key else None,
        expires=epoch(issued.expiration_timestamp),
    )


def _kill_with_children(child: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        if sys.platform == "win32":
            child.kill()
        else:
            os.killpg(child.pid, signal.SIGKILL)
