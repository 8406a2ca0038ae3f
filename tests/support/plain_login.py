"""Spares the child process that reads a kubeconfig, where the file is no more than a `Site` writes by default."""

import base64
import json
from contextlib import suppress
from pathlib import Path

from kube_headroom.sources.api.credentials import _ask_kubeconfig
from kube_headroom.sources.api.login import Login


async def ask_kubeconfig(paths, context):
    with suppress(ValueError):
        match json.loads(Path(paths[0]).read_text()):
            case {
                "clusters": [{"cluster": {"server": server, "certificate-authority-data": authority, **more_cluster}}],
                "users": [{"user": {"token": token, **more_user}}],
                "current-context": "simulated",
            } if not (more_cluster or more_user or paths[1:] or context):
                pem = base64.b64decode(authority).decode()
                return Login(context="simulated", server=server, authorities=pem, authorization=f"Bearer {token}")
    return await _ask_kubeconfig(paths, context)
