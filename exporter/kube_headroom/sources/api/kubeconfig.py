"""The login that a kubeconfig gives."""

import base64
import os
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote
from urllib.request import getproxies

from yarl import URL

from kube_headroom.errors import HeadroomError
from kube_headroom.sources.api.contexts import AuthProvider, Cluster, User, choose_context
from kube_headroom.sources.api.login import Login, Proof, claims_of, is_loopback
from kube_headroom.sources.api.plugin import ask_plugin
from kube_headroom.sources.replies import ReadError


async def read_login(paths: list[str], context: str) -> Login:
    try:
        return await _login(paths, context)
    except (HeadroomError, OSError) as error:
        raise ReadError("unauthorized", f"cannot use the kubeconfig {os.pathsep.join(paths)}: {error}") from None


async def _login(paths: list[str], context: str) -> Login:
    name, cluster, user = choose_context(map(Path, paths), context)
    url = _web_address("server", cluster.server)
    server = str(url.with_user(None).with_query(None).with_fragment(None))
    proof, authorities = Proof(), None
    if url.scheme == "https":  # kubectl sends no credentials in the clear either
        authorities = _pem("certificate-authority", cluster.certificate_authority, cluster.certificate_authority_data)
        if authorities and cluster.insecure_skip_tls_verify:
            raise HeadroomError("its cluster has both a certificate authority and insecure-skip-tls-verify; keep one")
        proof = await _proof(user, cluster, authorities)
    proxy = cluster.proxy_url or _proxy_from_environment(server)
    return Login(
        context=name,
        server=server,
        authorities=authorities,
        verify=not cluster.insecure_skip_tls_verify,
        server_name=cluster.tls_server_name or None,
        proxy=str(_web_address("proxy-url", proxy)) if proxy else None,
        authorization=_basic(url.user, url.password or "") if url.user else proof.authorization,
        impersonation=_impersonation(user),
        client_pem=proof.client_pem,
        expires=proof.expires,
    )


async def _proof(user: User, cluster: Cluster, authorities: str | None) -> Proof:
    """In kubectl's order, where credentials that are written down come before a plugin."""
    certificate = _pem("client-certificate", user.client_certificate, user.client_certificate_data)
    key = _pem("client-key", user.client_key, user.client_key_data)
    client_pem = "\n".join(filter(None, (certificate, key))) or None
    token = _read_file("tokenFile", user.token_file, "token") if user.token_file else user.token
    if token:
        return Proof(authorization=f"Bearer {token}".strip(), client_pem=client_pem)
    if user.username:
        return Proof(authorization=_basic(user.username, user.password), client_pem=client_pem)
    if user.auth_provider:
        return _oidc_proof(user.auth_provider, client_pem)
    if user.plugin and not client_pem:
        return await ask_plugin(user.plugin, cluster, authorities)
    return Proof(client_pem=client_pem)


def _oidc_proof(provider: AuthProvider, client_pem: str | None) -> Proof:
    """Refreshing is left to kubectl, which saves the result. A refresh token may work only once."""
    if provider.name != "oidc":
        raise HeadroomError("its auth-provider is not oidc, the only one that kubectl still has; use an exec plugin")
    token = provider.config.get("id-token", "")
    expires = claims_of(token).exp
    if not token or (expires is not None and expires <= time.time()):
        raise HeadroomError("its OIDC id-token is missing or has expired; run `kubectl get nodes` once to renew it")
    return Proof(authorization=f"Bearer {token}", client_pem=client_pem, expires=expires)


def _pem(field: str, path: str, data: str) -> str | None:
    if not data:
        return _read_file(field, path, f"{field}-data, in base64") if path else None
    with suppress(ValueError):
        if "-----BEGIN" in (text := base64.b64decode(data).decode()):
            return text
    raise HeadroomError(f"its {field}-data must be PEM text in base64")


def _read_file(field: str, path: str, inline_field: str) -> str:
    """The path is never quoted, since people paste the key or the token in its place."""
    try:
        return Path(path).read_text()
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not text"
    raise HeadroomError(f"the file under {field} cannot be read ({cause}); a pasted value goes under {inline_field}")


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


def _impersonation(user: User) -> tuple[tuple[str, str], ...]:
    headers = [("Impersonate-Uid", user.as_uid)] if user.as_uid else []
    headers += [("Impersonate-Group", group) for group in user.as_groups]
    for key, values in user.as_user_extra.items():
        headers += [(f"Impersonate-Extra-{quote(key, safe='')}", value) for value in values]
    if headers and not user.as_user:
        raise HeadroomError("its user has as-uid, as-groups or as-user-extra without as")
    return (("Impersonate-User", user.as_user), *headers) if user.as_user else ()


def _proxy_from_environment(server: str) -> str | None:
    """As kubectl does: HTTPS_PROXY unless NO_PROXY names the host or its network, and never for loopback."""
    if is_loopback(server) or not getproxies():
        return None
    from requests.utils import get_environ_proxies, select_proxy  # slow to load

    proxy = select_proxy(server, get_environ_proxies(server))
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy
