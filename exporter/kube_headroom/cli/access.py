"""The flags that say how to reach a cluster. A command gets them as one argument, `access`."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from kube_headroom.sources.options import Access, KubeletAccess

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


def with_access(command: Callable[..., None]) -> Callable[..., None]:
    """Typer has no option groups: it reads a signature, so this one lists the flags in place of `access`."""

    @functools.wraps(command)
    def run(**given: Any) -> None:
        access = Access(**{name: given.pop(name) for name in _FLAGS})
        command(access=access, **given)

    own = [each for each in inspect.signature(command).parameters.values() if each.name != "access"]
    flags = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=getattr(Access, name), annotation=annotation)
        for name, annotation in _FLAGS.items()
    ]
    run.__signature__ = inspect.Signature([*own, *flags])  # type: ignore[attr-defined]
    return run
