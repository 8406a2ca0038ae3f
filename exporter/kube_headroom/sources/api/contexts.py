"""Decodes kubeconfig files by their types, and chooses a context from them, both by kubectl's rules."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import yaml
from msgspec import Struct, field

from kube_headroom.errors import HeadroomError


class _Fields(Struct, rename="kebab", omit_defaults=True):
    def __repr__(self) -> str:
        return f"{type(self).__name__}(...)"  # keeps secrets out of tracebacks


class Extension(_Fields):
    name: str = ""
    extension: Any = None


class Cluster(_Fields):
    server: str = ""
    tls_server_name: str = ""
    insecure_skip_tls_verify: bool = False
    certificate_authority: str = ""
    certificate_authority_data: str = ""
    proxy_url: str = ""
    disable_compression: bool = False
    extensions: tuple[Extension, ...] = ()


class Variable(_Fields):
    name: str = ""
    value: str = ""


class Plugin(_Fields, rename="camel"):
    command: str = ""
    args: tuple[str, ...] = ()
    env: tuple[Variable, ...] = ()
    api_version: str = ""
    install_hint: str = ""
    provide_cluster_info: bool = False


class AuthProvider(_Fields):
    name: str = ""
    config: dict[str, str] = field(default_factory=dict)


class User(_Fields):
    client_certificate: str = ""
    client_certificate_data: str = ""
    client_key: str = ""
    client_key_data: str = ""
    token: str = ""
    token_file: str = field(default="", name="tokenFile")
    username: str = ""
    password: str = ""
    auth_provider: AuthProvider | None = None
    plugin: Plugin | None = field(default=None, name="exec")
    as_user: str = field(default="", name="as")
    as_uid: str = ""
    as_groups: tuple[str, ...] = ()
    as_user_extra: dict[str, list[str]] = field(default_factory=dict)


class _Pairing(_Fields):
    cluster: str = ""
    user: str = ""


class _Entry(_Fields):
    """An item of any of the three lists."""

    name: str = ""
    cluster: Cluster = field(default_factory=Cluster)
    user: User = field(default_factory=User)
    context: _Pairing = field(default_factory=_Pairing)


class _Kubeconfig(_Fields):
    current_context: str = ""
    clusters: tuple[_Entry, ...] = ()
    users: tuple[_Entry, ...] = ()
    contexts: tuple[_Entry, ...] = ()


class Context(NamedTuple):
    name: str
    cluster: Cluster
    user: User


class _Loader(yaml.SafeLoader):
    """To kubectl, a null is a field that is not set, and a date is text."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        return {key: value for key, value in super().construct_mapping(node, deep).items() if value is not None}


_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def choose_context(paths: Iterable[Path], name: str = "") -> Context:
    """The first file that sets a thing wins, be it the current context or a named entry."""
    entries: dict[tuple[str, str], _Entry] = {}
    for path in paths:
        config = _decode(path)
        name = name or config.current_context
        entries = _entries(config, path) | entries
    if not entries:
        raise HeadroomError("it is empty")
    if not name:
        raise HeadroomError("it sets no current context; choose one with --context")
    if ("context", name) not in entries:
        raise HeadroomError(f"it has no context {name!r}")
    pairing = entries["context", name].context
    cluster = entries.get(("cluster", pairing.cluster), _Entry()).cluster
    if not cluster.server:
        raise HeadroomError(f"the cluster of the context {name!r} is missing or names no server")
    if "://" not in cluster.server:
        cluster.server = f"https://{cluster.server}"
    return Context(name, cluster, entries.get(("user", pairing.user), _Entry()).user)


def _decode(path: Path) -> _Kubeconfig:
    """PyYAML's own messages quote the text, which may be a token. msgspec's name only the types and the place."""
    try:
        return msgspec.convert(yaml.load(path.read_bytes(), _Loader) or {}, _Kubeconfig)
    except msgspec.ValidationError as error:
        raise HeadroomError(f"a value in {path.name} has the wrong type: {error}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise HeadroomError(f"{path.name} is not valid YAML at line {line}") from None
    except (yaml.YAMLError, ValueError, LookupError, RecursionError):  # a value that does not fit its tag, for one
        raise HeadroomError(f"{path.name} is not valid YAML") from None


def _entries(config: _Kubeconfig, path: Path) -> dict[tuple[str, str], _Entry]:
    entries = {}
    for kind, listed in (("context", config.contexts), ("cluster", config.clusters), ("user", config.users)):
        for entry in listed:
            if (kind, entry.name) in entries:
                raise HeadroomError(f"{path} has two {kind}s named {entry.name!r}")
            _anchor_paths(entry.cluster, entry.user, path.absolute().parent)
            entries[kind, entry.name] = entry
    return entries


def _anchor_paths(cluster: Cluster, user: User, folder: Path) -> None:
    """A path is relative to the file that gives it. A plugin's bare name is looked up on PATH."""

    def anchored(path: str) -> str:
        return str(folder / path) if path else ""

    cluster.certificate_authority = anchored(cluster.certificate_authority)
    user.client_certificate = anchored(user.client_certificate)
    user.client_key = anchored(user.client_key)
    user.token_file = anchored(user.token_file)
    if user.plugin and os.sep in user.plugin.command:
        user.plugin.command = anchored(user.plugin.command)
