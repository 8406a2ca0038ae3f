"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class Output(StrEnum):
    TABLE = "table"
    JSON = "json"


OutputOption = Annotated[Output, Option("--output", "-o", help="The format.")]
SelectorOption = Annotated[
    str, Option("--selector", "-l", metavar="LABELS", help="Only these nodes, as in kubectl.", show_default=False)
]
PathsArgument = Annotated[
    list[Path] | None,
    Argument(
        metavar="[PATH]...",
        help="Saved JSON, YAML or describe text, a folder, or - for standard input. With none, the cluster is read.",
        show_default=False,
    ),
]
PolicyOption = Annotated[
    list[Path] | None,
    Option("--policy", metavar="PATH", help="A policy or kubelet settings file, or a folder. Repeatable."),
]
ProfileOption = Annotated[str | None, Option("--profile", metavar="NAME", help="Use this profile for every node.")]
PoolLabelOption = Annotated[
    str | None, Option("--pool-label", metavar="LABEL", help="The node label that names pools, if not the platform's.")
]
TunedOption = Annotated[bool, Option("--tuned/--no-tuned", help="Check OpenShift's node tuning, where it exists.")]
DeletionsOption = Annotated[bool, Option("--deletions/--no-deletions", help="Look for pods that outstay deletion.")]
OwnersOption = Annotated[
    bool, Option("--owners/--no-owners", help="Look for workloads stuck in deletion. Needs rights to list them.")
]
OwnersIfSavedOption = Annotated[
    bool | None,
    Option(
        "--owners/--no-owners",
        help="Look for workloads stuck in deletion. Default: on for files, off for a cluster, where it needs rights.",
    ),
]
