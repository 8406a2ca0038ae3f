"""`check`: one pass over a cluster or saved files."""

import sys
from typing import Annotated

from typer import Option

from kube_headroom.cli.options import PathsArgument, PolicyOption, PoolLabelOption, ProfileOption


def check(
    paths: PathsArgument = None,
    output: Annotated[str, Option("--output", "-o")] = "prometheus",
    policy: PolicyOption = None,
    profile: ProfileOption = None,
    pool_label: PoolLabelOption = None,
) -> None:
    """Check every node once."""
    from kube_headroom.audit import audit_once
    from kube_headroom.checks.registry import NAMES
    from kube_headroom.metrics.exposition import render_audit
    from kube_headroom.policy.policy import load_policy
    from kube_headroom.sources.saved.reading import read_paths

    loaded = load_policy(policy or (), profile=profile, pool_label=pool_label, check_names=NAMES)
    sys.stdout.buffer.write(render_audit(audit_once(read_paths(paths or (), loaded.pod_label_keys), loaded)))
