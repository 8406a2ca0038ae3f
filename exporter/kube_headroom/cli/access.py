"""The flags that say how to reach a cluster. A command gets them as one argument, `access`."""

import functools
import inspect
import shlex
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from kube_headroom.sources.options import Access, KubeletAccess

# Ends each kubectl command that is printed, or it would change the current cluster and not the one that was read.
KUBECTL_FLAGS = ContextVar("kubectl_flags", default="")
# An exporter's URL does not say which context leads to its cluster.
CLUSTER_IS_UNNAMED = ContextVar("cluster_is_unnamed", default=False)

# By the field of Access that each one sets, which also gives its default.
_FLAGS = {
    "kubeconfig": Annotated[
        Path | None, Option(metavar="FILE", help="The kubeconfig to use instead of $KUBECONFIG or ~/.kube/config.")
    ],
    "context": Annotated[str | None, Option(metavar="NAME", help="The kubeconfig context to use.")],
    "kubelet_access": Annotated[
        KubeletAccess | None,
        Option(help="How to read kubelets. Default: direct in a cluster, proxy from a kubeconfig."),
    ],
    "kubelet_ca": Annotated[
        Path | None, Option(metavar="FILE", help="Further authorities to trust for kubelets, as PEM.")
    ],
    "kubelet_skip_verify": Annotated[
        bool, Option("--kubelet-skip-verify", help="Do not verify kubelets' certificates when reading them directly.")
    ],
    "kubelet_service_account": Annotated[
        str | None,
        Option(
            metavar="NAMESPACE/NAME",
            help="The account whose token kubelets get. Default: our own account's name plus -kubelet.",
        ),
    ],
}
_EXPORTER_FLAGS = {
    "exporter": Annotated[
        list[str] | None,
        Option(metavar="URL|off", help="The exporter to ask; repeat it for shards. Default: the chart's, if found."),
    ],
    "exporter_ca": Annotated[Path | None, Option(metavar="FILE", help="The authority to trust for that URL, as PEM.")],
    "exporter_cert": Annotated[Path | None, Option(metavar="FILE", help="A client certificate for that URL.")],
    "exporter_key": Annotated[Path | None, Option(metavar="FILE", help="The certificate's key.")],
}


def with_exporter(command: Callable[..., None]) -> Callable[..., None]:
    """In place of `with_access`, for a command that can ask an exporter."""
    return with_access(command, _EXPORTER_FLAGS | _FLAGS)


def with_access(command: Callable[..., None], offered: Mapping[str, Any] = _FLAGS) -> Callable[..., None]:
    """Typer has no option groups: it reads a signature, so this one lists the flags in place of `access`."""

    @functools.wraps(command)
    def run(**given: Any) -> None:
        access = Access(**{name: given.pop(name) for name in offered})
        flags = {"kubeconfig": access.kubeconfig, "context": access.context}
        KUBECTL_FLAGS.set("".join(f" --{name}={shlex.quote(str(value))}" for name, value in flags.items() if value))
        CLUSTER_IS_UNNAMED.set(access.has_exporter_url and not any(flags.values()))
        command(access=access, **given)

    own = [each for each in inspect.signature(command).parameters.values() if each.name != "access"]
    flags = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=getattr(Access, name), annotation=annotation)
        for name, annotation in offered.items()
    ]
    run.__signature__ = inspect.Signature([*own, *flags])  # type: ignore[attr-defined]
    return run
