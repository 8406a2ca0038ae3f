"""Asks a running exporter, since only it has seen what grew."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from kube_headroom.cli.messages import print_error
from kube_headroom.errors import HeadroomError
from kube_headroom.sources.exporter_reply import Data
from kube_headroom.sources.options import Access

if TYPE_CHECKING:
    from kube_headroom.sources.exporters import Asked


def ask(
    access: Access,
    paths: Sequence[Path] | None,
    name: str,
    into: type[Data],
    query: Mapping[str, str],
    down: list[str] | None = None,
) -> "Asked[Data] | None":
    """What each shard serves at /api/NAME, or None if the command has to look for itself.

    Standard error says which. The caller shows the `doubts`. The command takes `with_exporter`, and
    server/questions.py answers NAME. If the chart's exporter is down, a sentence on that is added to `down`.
    """
    if access.exporter == ["off"] or (paths and not access.exporter):
        return None
    if paths:
        raise HeadroomError("give either saved files or --exporter, not both")
    return asyncio.run(_ask(access, name, into, query, down))


async def _ask(
    access: Access, name: str, into: type[Data], query: Mapping[str, str], down: list[str] | None
) -> "Asked[Data] | None":
    from kube_headroom.sources.api.credentials import log_in
    from kube_headroom.sources.exporters import ExporterDownError, ask_chart, ask_urls
    from kube_headroom.sources.replies import ReadError

    if access.exporter:
        asked = await ask_urls(access, name, into, query)
    else:
        credentials = await log_in(access)
        try:
            asked = await ask_chart(credentials, name, into, query)
        except ReadError as error:
            hint = " (the chart's rbac.readers gives the rights)" if error.reason == "forbidden" else ""
            print_error(f"no exporter answered, so this is one look: {error}{hint}")
            if down is not None and isinstance(error, ExporterDownError):
                down.append(
                    f"The exporter is installed, but did not answer ({error}). `--exporter off` checks without it."
                )
            return None
    print_error(f"answered by {asked.source}")
    return asked
