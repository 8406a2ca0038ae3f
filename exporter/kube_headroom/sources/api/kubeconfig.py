"""The login that a kubeconfig gives."""

import base64
import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote
from urllib.request import getproxies

import msgspec
import yaml
from yarl import URL

from kube_headroom.errors import HeadroomError
from kube_headroom.sources.api.contexts import Fields, choose_context
from kube_headroom.sources.api.login import Login, Proof, is_loopback
from kube_headroom.sources.api.plugin import ask_plugin
from kube_headroom.sources.replies import ReadError

_IMPERSONATION = {"as": "Impersonate-User", "as-uid": "Impersonate-Uid"}


async def read_login(paths: list[str], context: str) -> Login:
    try:
        return await _login(paths, context)
    except yaml.MarkedYAMLError as error:  # its full text quotes the line, which may hold a token
        problem = f"it is not valid YAML at line {error.problem_mark.line + 1 if error.problem_mark else 1}"
    except (HeadroomError, OSError) as error:
        problem = str(error)
    except msgspec.DecodeError as error:
        problem = f"a value in it has the wrong type: {error}"
    except Exception as error:  # nothing has checked the file's shape
        problem = f"it is not laid out like a kubeconfig ({type(error).__name__})"
    raise ReadError("unauthorized", f"cannot use the kubeconfig {os.pathsep.join(paths)}: {problem}")


async def _login(paths: list[str], context: str) -> Login:
    name, cluster, user = choose_context(map(Path, paths), context)
    url = _web_address("server", cluster["server"])
    server = str(url.with_user(None).with_query(None).with_fragment(None))
    proof, authorities = Proof(), None
    if url.scheme == "https":  # kubectl sends no credentials in the clear either
        authorities = _pem(cluster, "certificate-authority")
        proof = await ask_plugin(paths, name) if "exec" in user or "auth-provider" in user else _written_proof(user)
    proxy = cluster.get("proxy-url") or _proxy_from_environment(server)
    return Login(
        context=msgspec.convert(name, str),
        server=server,
        authorities=authorities,
        verify=not cluster.get("insecure-skip-tls-verify"),
        server_name=msgspec.convert(cluster.get("tls-server-name"), str | None),
        proxy=str(_web_address("proxy-url", proxy)) if proxy else None,
        authorization=_basic(url.user, url.password or "") if url.user else proof.authorization,
        impersonation=msgspec.convert(_impersonation(user), tuple[tuple[str, str], ...]),
        client_pem=proof.client_pem,
        expires=proof.expires,
    )


def _written_proof(user: Fields) -> Proof:
    """The official client would give the same, but takes half a second to load."""
    token = Path(user["tokenFile"]).read_text() if "tokenFile" in user else user.get("token")
    password = _basic(user["username"], user["password"]) if "username" in user and "password" in user else None
    pems = filter(None, (_pem(user, "client-certificate"), _pem(user, "client-key")))
    return Proof(authorization=f"Bearer {token}".strip() if token else password, client_pem="\n".join(pems) or None)


def _pem(fields: Fields, name: str) -> str | None:
    if f"{name}-data" in fields:
        return base64.b64decode(fields[f"{name}-data"]).decode()
    return Path(fields[name]).read_text() if name in fields else None


def _basic(user: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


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
    if is_loopback(server) or not getproxies():
        return None
    from requests.utils import get_environ_proxies, select_proxy  # slow to load

    proxy = select_proxy(server, get_environ_proxies(server))
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy
