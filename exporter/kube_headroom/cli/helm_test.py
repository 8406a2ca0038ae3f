"""The hidden command that the chart's test pod runs."""

from dataclasses import replace

import typer

from kube_headroom.cli.access import with_access
from kube_headroom.sources.options import Access, KubeletAccess
from kube_headroom.text import printable


@with_access
def helm_test(
    access: Access, namespace: str, selector: str, scheme: str = "http", port: int = 9877, wait: float = 90
) -> None:
    """Fail, with the cause and the fix, unless the exporters in these pods can warn of eviction."""
    import asyncio

    from kube_headroom.server.helm_test import release_problems

    access = replace(access, kubelet_access=KubeletAccess.OFF)
    problems = asyncio.run(
        release_problems(access, namespace=namespace, selector=selector, scheme=scheme, port=port, wait=wait)
    )
    for problem in problems:
        print(printable(problem))
    if problems:
        raise typer.Exit(1)
    print("Every exporter runs, has listed nodes and pods, and reads the kubelets that it is set to read.")
