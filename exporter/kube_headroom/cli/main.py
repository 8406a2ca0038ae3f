"""The command line. Each command imports what it needs when it runs, so that help and small checks start quickly."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from kube_headroom import __version__
from kube_headroom.cli.adopt import adopt
from kube_headroom.cli.advise import advise
from kube_headroom.cli.calc import calc
from kube_headroom.cli.check import check
from kube_headroom.cli.demo import demo
from kube_headroom.cli.explain import explain
from kube_headroom.cli.failures import exit_2_on_failure
from kube_headroom.cli.helm_test import helm_test
from kube_headroom.cli.incidents import incidents
from kube_headroom.cli.plan import plan
from kube_headroom.cli.serve import serve
from kube_headroom.cli.snapshot import snapshot
from kube_headroom.cli.workloads import workloads

COMMANDS = (check, explain, incidents, workloads, plan, snapshot, advise, serve, demo, calc, adopt)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name can hold what the locale cannot show
    as_plugin = Path(sys.argv[0]).stem == "kubectl-headroom"
    program = "kubectl headroom" if as_plugin else "kube-headroom"
    with exit_2_on_failure():
        build_app(program)(prog_name=program)


def build_app(program: str) -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=" " not in program,  # a shell asks kubectl, not us, to complete a plugin's words
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(help=_help(_overview.__doc__, program))(_overview)
    for command in COMMANDS:
        text = _help(command.__doc__, program)
        app.command(help=text, short_help=text.partition("\n")[0])(command)
    app.command(hidden=True)(helm_test)
    return app


def _help(docstring: str | None, program: str) -> str:
    return (docstring or "").replace("kube-headroom ", f"{program} ")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"kube-headroom {__version__}")
        raise typer.Exit


def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """What each Kubernetes node holds back, and how close it is to evicting pods.

    \b
    Examples:
      kube-headroom check
      kube-headroom explain NODE
      kubectl describe nodes | kube-headroom check -
      kube-headroom calc --profile gke --cpu 8 --memory 32Gi
    """
