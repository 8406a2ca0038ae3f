"""Runs a context's credential plugin or auth provider, and prints what it issued, or else the error, as JSON."""

import logging
import sys
from logging.handlers import BufferingHandler
from pathlib import Path

import msgspec
from kubernetes.client import Configuration
from kubernetes.config.config_exception import ConfigException
from kubernetes.config.kube_config import KubeConfigLoader

from kube_headroom.errors import HeadroomError
from kube_headroom.sources.api.contexts import Context, choose_context
from kube_headroom.sources.api.login import Proof


def _issued(context: Context) -> Proof:
    # The library only logs a plugin's failure, and carries on without credentials.
    complaints = BufferingHandler(capacity=100)
    complaints.setLevel(logging.ERROR)
    logging.getLogger().addHandler(complaints)
    entries = {"cluster": context.cluster, "user": context.user, "context": {"cluster": "chosen", "user": "chosen"}}
    document = {f"{kind}s": [{"name": "chosen", kind: fields}] for kind, fields in entries.items()}
    loader, config = KubeConfigLoader(document, active_context="chosen"), Configuration(host="")
    loader.load_and_set(config)
    if complaints.buffer:
        raise HeadroomError(f"its credential plugin failed: {complaints.buffer[0].getMessage()}")
    expiry = getattr(loader, "expiry", None)
    return Proof(
        authorization=getattr(loader, "token", "").strip() or None,
        client_pem="\n".join(Path(path).read_text() for path in (config.cert_file, config.key_file) if path) or None,
        expires=expiry.timestamp() if expiry else None,
    )


def _answer(context: str, *paths: str) -> Proof | str:
    try:
        return _issued(choose_context(map(Path, paths), context))
    except (HeadroomError, ConfigException, OSError) as error:
        return str(error)
    except Exception as error:  # the library does not check the file's shape
        return f"it is not laid out like a kubeconfig ({type(error).__name__})"


if __name__ == "__main__":
    sys.stdout.buffer.write(msgspec.json.encode(_answer(*sys.argv[1:])))
