"""Prints the login that a kubeconfig gives, or else the error, as JSON.

This runs as a short-lived child process. The official client then does not keep its 40 MB in the exporter, and a
credential plugin that hangs can be stopped.
"""

import base64
import logging
import sys
from contextlib import suppress
from logging.handlers import BufferingHandler
from pathlib import Path
from urllib.parse import quote

import msgspec
import yaml
from kubernetes.client import Configuration
from kubernetes.config.config_exception import ConfigException
from kubernetes.config.kube_config import KubeConfigLoader
from requests.utils import get_environ_proxies, select_proxy
from yarl import URL

from kube_headroom.errors import HeadroomError
from kube_headroom.sources.api.contexts import Context, Fields, choose_context
from kube_headroom.sources.api.login import Login, is_loopback

_IMPERSONATION = {"as": "Impersonate-User", "as-uid": "Impersonate-Uid"}


def read_login(context: Context) -> Login:
    address = context.cluster["server"]
    url = _web_address("server", address if "://" in address else f"https://{address}")
    server = str(url.with_user(None).with_query(None).with_fragment(None))
    user = dict(context.user) if url.scheme == "https" else {}  # kubectl sends no credentials in the clear either
    if "tokenFile" in user:  # kubectl prefers it, as the fresher one
        user.pop("token", None)
    loader, config = _load(context.cluster | {"server": server}, user)
    authorization = getattr(loader, "token", "").strip() or None
    if url.user:
        authorization = "Basic " + base64.b64encode(f"{url.user}:{url.password or ''}".encode()).decode()
    client = [Path(path).read_text() for path in (config.cert_file, config.key_file) if path]
    expiry = getattr(loader, "expiry", None)
    proxy = context.cluster.get("proxy-url") or _proxy_from_environment(server)
    return Login(
        context=context.name,
        server=server,
        authorities=Path(config.ssl_ca_cert).read_text() if config.ssl_ca_cert else None,
        verify=config.verify_ssl,
        server_name=config.tls_server_name,
        proxy=str(_web_address("proxy-url", proxy)) if proxy else None,
        authorization=authorization,
        impersonation=_impersonation(context.user),
        client_pem="\n".join(client) or None,
        expires=expiry.timestamp() if expiry else None,
    )


def _load(cluster: Fields, user: Fields) -> tuple[KubeConfigLoader, Configuration]:
    # The library only logs a credential plugin's failure, and carries on without credentials.
    complaints = BufferingHandler(capacity=100)
    complaints.setLevel(logging.ERROR)
    logging.getLogger().addHandler(complaints)
    entries = {"cluster": cluster, "user": user, "context": {"cluster": "chosen", "user": "chosen"}}
    document = {f"{kind}s": [{"name": "chosen", kind: fields}] for kind, fields in entries.items()}
    loader, config = KubeConfigLoader(document, active_context="chosen"), Configuration(host="")
    loader.load_and_set(config)
    if complaints.buffer:
        raise HeadroomError(f"its credential plugin failed: {complaints.buffer[0].getMessage()}")
    return loader, config


def _web_address(field: str, text: str) -> URL:
    """The message does not quote it, since it can hold a password."""
    with suppress(ValueError):
        url = URL(text)
        # An @ further on is the end of a password with an unescaped character, whose start would pass for the host.
        if url.scheme in ("http", "https") and url.host and "@" not in url.raw_path_qs + url.raw_fragment:
            return url
    raise HeadroomError(f"its {field} must be an http or https URL")


def _impersonation(user: Fields) -> tuple[tuple[str, str], ...]:
    headers = [(header, user[field]) for field, header in _IMPERSONATION.items() if field in user]
    headers += [("Impersonate-Group", group) for group in _strings(user.get("as-groups", []))]
    for key, values in user.get("as-user-extra", {}).items():
        headers += [(f"Impersonate-Extra-{quote(key, safe='')}", value) for value in _strings(values)]
    if headers and "as" not in user:
        raise HeadroomError("its user has as-uid, as-groups or as-user-extra without as")
    return tuple(headers)


def _strings(value: object) -> list[str]:
    return msgspec.convert(value, list[str])


def _proxy_from_environment(server: str) -> str | None:
    """As kubectl does: HTTPS_PROXY unless NO_PROXY names the host or its network, and never for loopback."""
    proxy = None if is_loopback(server) else select_proxy(server, get_environ_proxies(server))
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _answer(context: str, *paths: str) -> Login | str:
    try:
        return read_login(choose_context(map(Path, paths), context))
    except yaml.MarkedYAMLError as error:  # its full text quotes the line, which may hold a token
        return f"it is not valid YAML at line {error.problem_mark.line + 1 if error.problem_mark else 1}"
    except (HeadroomError, ConfigException, OSError) as error:
        return str(error)
    except Exception as error:  # the library does not check the file's shape
        return f"it is not laid out like a kubeconfig ({type(error).__name__})"


if __name__ == "__main__":
    sys.stdout.buffer.write(msgspec.json.encode(_answer(*sys.argv[1:])))
