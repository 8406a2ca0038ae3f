"""Prints the login that a kubeconfig gives, or else the error, as JSON.

This runs as a short-lived child process. The official client then does not keep its 40 MB in the exporter, and a
credential plugin that hangs can be stopped.
"""

import logging
import re
import sys
from logging.handlers import BufferingHandler
from pathlib import Path

import msgspec
import yaml
from kubernetes.client import Configuration
from kubernetes.config.config_exception import ConfigException
from kubernetes.config.kube_config import KubeConfigLoader, KubeConfigMerger
from requests.utils import get_environ_proxies, select_proxy

from kube_headroom.sources.api.login import Login, is_loopback


def read_login(paths: str, context: str | None) -> Login:
    # The library only logs a credential plugin's failure, and carries on without credentials.
    complaints = BufferingHandler(capacity=100)
    complaints.setLevel(logging.ERROR)
    logging.getLogger().addHandler(complaints)
    loader = KubeConfigLoader(KubeConfigMerger(paths).config, active_context=context, config_base_path=None)
    config = Configuration(host="")
    loader.load_and_set(config)
    if complaints.buffer:
        raise ConfigException(f"its credential plugin failed: {complaints.buffer[0].getMessage()}")
    if not config.host:
        raise ConfigException("its cluster names no server")
    client = [Path(path).read_text() for path in (config.cert_file, config.key_file) if path]
    expiry = getattr(loader, "expiry", None)
    server = config.host if "://" in config.host else f"https://{config.host}"
    return Login(
        server=server,
        authorities=Path(config.ssl_ca_cert).read_text() if config.ssl_ca_cert else None,
        verify=config.verify_ssl,
        server_name=config.tls_server_name,
        proxy=getattr(loader, "proxy", None) or _proxy_from_environment(server),
        authorization=getattr(loader, "token", "").strip() or None,
        client_pem="\n".join(client) or None,
        expires=expiry.timestamp() if expiry else None,
    )


def _proxy_from_environment(server: str) -> str | None:
    """As kubectl does: HTTPS_PROXY unless NO_PROXY names the host or its network, and never for loopback."""
    proxy = None if is_loopback(server) else select_proxy(server, get_environ_proxies(server))
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _answer(paths: str, context: str) -> Login | str:
    try:
        return read_login(paths, context or None)
    except yaml.MarkedYAMLError as error:  # its full text quotes the line, which may hold a token
        return f"it is not valid YAML at line {error.problem_mark.line + 1 if error.problem_mark else 1}"
    except (ConfigException, OSError) as error:
        # The library names a place in the file by printing all that the place holds, secrets included.
        return re.sub(r"/?\{.*\}", "", str(error), flags=re.DOTALL)
    except Exception as error:  # the library does not check the file's shape
        return f"it is not laid out like a kubeconfig ({type(error).__name__})"


if __name__ == "__main__":
    sys.stdout.buffer.write(msgspec.json.encode(_answer(*sys.argv[1:])))
