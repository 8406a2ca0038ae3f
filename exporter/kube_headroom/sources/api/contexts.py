"""Chooses a context from kubeconfig files by kubectl's rules, from which the official Python client departs."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from kube_headroom.errors import HeadroomError

Fields = dict[str, Any]

_PATH_FIELDS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


class Context(NamedTuple):
    name: str
    cluster: Fields
    user: Fields


def choose_context(paths: Iterable[Path], name: str = "") -> Context:
    """The first file that sets a thing wins, be it the current context or a named entry."""
    entries: dict[tuple[str, str], Fields] = {}
    for path in paths:
        config = yaml.safe_load(path.read_bytes()) or {}
        name = name or config.get("current-context") or ""
        entries = _entries(config, path) | entries
    if not entries:
        raise HeadroomError("it is empty")
    if not name:
        raise HeadroomError("it sets no current context; choose one with --context")
    if (context := entries.get(("context", name))) is None:
        raise HeadroomError(f"it has no context {name!r}")
    cluster = entries.get(("cluster", context.get("cluster", "")), {})
    if "server" not in cluster:
        raise HeadroomError(f"the cluster of the context {name!r} is missing or names no server")
    if "://" not in cluster["server"]:
        cluster["server"] = f"https://{cluster['server']}"
    user = entries.get(("user", context.get("user", "")), {})
    if "tokenFile" in user:  # kubectl prefers it, as the fresher one
        user.pop("token", None)
    return Context(name, cluster, user)


def _entries(config: Fields, path: Path) -> dict[tuple[str, str], Fields]:
    entries = {}
    for kind in ("context", "cluster", "user"):
        for entry in config.get(f"{kind}s") or ():
            key = (kind, entry.get("name", ""))
            if key in entries:
                raise HeadroomError(f"{path} has two {kind}s named {key[1]!r}")
            fields = {field: value for field, value in (entry.get(kind) or {}).items() if value}  # empty is unset
            entries[key] = _anchored(fields, path.absolute().parent)
    return entries


def _anchored(fields: Fields, folder: Path) -> Fields:
    """A path is relative to the file that gives it. A plugin's bare name is looked up on PATH."""
    fields |= {field: str(folder / fields[field]) for field in _PATH_FIELDS if field in fields}
    if os.sep in (command := fields.get("exec", {}).get("command") or ""):
        fields["exec"] = fields["exec"] | {"command": str(folder / command)}
    return fields
