"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kube_headroom.sources.options import KubeletAccess

PathsArgument = Annotated[
    list[Path] | None,
    Argument(
        metavar="[PATH]...",
        help="Saved JSON, YAML or describe text, a folder, or - for standard input. With none, the cluster is read.",
        show_default=False,
    ),
]
KubeconfigOption = Annotated[
    Path | None,
    Option("--kubeconfig", metavar="FILE", help="The kubeconfig to use instead of $KUBECONFIG or ~/.kube/config."),
]
ContextOption = Annotated[str | None, Option("--context", metavar="NAME", help="The kubeconfig context to use.")]
PolicyOption = Annotated[
    list[Path] | None, Option("--policy", metavar="PATH", help="A policy file, or a folder of them. Repeatable.")
]
ProfileOption = Annotated[str | None, Option("--profile", metavar="NAME", help="Use this profile for every node.")]
PoolLabelOption = Annotated[
    str | None, Option("--pool-label", metavar="LABEL", help="The node label that names pools, if not the platform's.")
]
KubeletAccessOption = Annotated[
    KubeletAccess | None,
    Option("--kubelet-access", help="How to read kubelets. Default: direct in a cluster, proxy from a kubeconfig."),
]
KubeletCaOption = Annotated[
    Path | None, Option("--kubelet-ca", metavar="FILE", help="Further authorities to trust for kubelets, as PEM.")
]
KubeletSkipVerifyOption = Annotated[
    bool, Option("--kubelet-skip-verify", help="Do not verify kubelets' certificates when reading them directly.")
]
KubeletServiceAccountOption = Annotated[
    str | None,
    Option(
        "--kubelet-service-account",
        metavar="NAMESPACE/NAME",
        help="The account whose token kubelets get. Default: our own account's name plus -kubelet.",
    ),
]
TunedOption = Annotated[bool, Option("--tuned/--no-tuned", help="Check OpenShift's node tuning, where it exists.")]
DeletionsOption = Annotated[bool, Option("--deletions/--no-deletions", help="Look for pods that outstay deletion.")]
OwnersOption = Annotated[
    bool, Option("--owners/--no-owners", help="Look for workloads stuck in deletion. Needs rights to list them.")
]
