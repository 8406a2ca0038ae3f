"""The private parts of aiohttp that the lean connections need. If they changed, every kubelet would seem at fault."""

import inspect
from pkgutil import resolve_name

import aiohttp

from kube_headroom.errors import HeadroomError

_PARAMETERS = {
    "aiohttp:BaseConnector._create_connection": ["self", "req", "traces", "timeout"],
    "aiohttp:BaseConnector._release": ["self", "key", "protocol", "should_close"],
    "aiohttp.client_proto:ResponseHandler": ["loop"],
    "aiohttp:StreamReader.set_read_chunk_size": ["self", "n"],  # by which a read widens a small buffer
}


def check_private_parts() -> None:
    for name, expected in _PARAMETERS.items():
        try:
            found = list(inspect.signature(resolve_name(name)).parameters)
        except (ImportError, AttributeError):
            found = None
        if found != expected:
            raise HeadroomError(
                f"cannot read kubelets with aiohttp {aiohttp.__version__}, whose {name.partition(':')[2]} is not as "
                "expected; install kube-headroom again, in an environment of its own, to get the tested version"
            )
