"""The `demo` command."""

from typing import Annotated

from typer import Option

from kube_headroom.cli.serve import DEFAULT_LISTEN, ListenOption
from kube_headroom.errors import HeadroomError

MAX_NODES = 5000


def demo(
    listen: ListenOption = DEFAULT_LISTEN,
    nodes: Annotated[int, Option(metavar="N", help="The size of the simulated cluster.")] = 12,
) -> None:
    """Run the exporter on a simulated cluster that drifts, fills and evicts.

    \b
    Examples:
      kube-headroom demo
      kube-headroom demo --nodes 1000
    """
    from kube_headroom.demo.running import run_demo
    from kube_headroom.server.options import Listener, parse_listen
    from kube_headroom.server.process import run_until_stopped

    if not 1 <= nodes <= MAX_NODES:
        raise HeadroomError(f"--nodes must be from 1 to {MAX_NODES}")
    host, port = parse_listen(listen)
    run_until_stopped(run_demo(Listener(host=host, port=port), nodes))
