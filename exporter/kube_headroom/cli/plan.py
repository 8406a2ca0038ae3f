"""`plan`: what a change to kubelet settings would do, before it is made."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from kube_headroom.cli import options
from kube_headroom.cli.access import with_access
from kube_headroom.errors import HeadroomError
from kube_headroom.sources.options import Access


@with_access
def plan(
    access: Access,
    file: Annotated[
        Path, Argument(metavar="FILE", help="The proposed settings: a kubelet's or a platform's own file, or a policy.")
    ],
    paths: options.PathsArgument = None,
    output: options.OutputOption = options.Output.TABLE,
    selector: options.SelectorOption = "",
    policy: options.PolicyOption = None,
    profile: options.ProfileOption = None,
    pool_label: options.PoolLabelOption = None,
) -> None:
    """Preview a change to reserves or thresholds.

    Exit 0: harmless. Exit 1: it would cost pods or raise a warning. Exit 2: could not tell.

    \b
    Examples:
      kube-headroom plan kubelet-config.yaml
      kube-headroom plan ec2nodeclass.yaml -l karpenter.sh/nodepool=batch
      kube-headroom plan kubelet-config.yaml snapshot/ -o json
    """
    from kube_headroom.change.plan import Verdict, doubts_in_words, plan_pools, verdict_of
    from kube_headroom.cli.look import look, read_policy
    from kube_headroom.cli.selector import by_labels
    from kube_headroom.cli.terminal import show, show_json
    from kube_headroom.policy.loading import policy_files
    from kube_headroom.report.gaps import kubelet_gaps, listing_gaps
    from kube_headroom.report.plan import plan_sections
    from kube_headroom.report.plan_data import plan_data

    choose, proposed, rules = (
        by_labels(selector),
        read_policy([file], None, pool_label),
        read_policy(policy, profile, pool_label),
    )
    read = policy_files([file])
    for each in sorted(file.glob("[!.]*")):
        if each not in read:
            raise HeadroomError(f"{each} would not be read with its folder; pass each file alone")
    rules.pod_label_keys |= proposed.pod_label_keys
    seen = look(paths, access, rules, choose=choose)
    proposed = proposed.among(facts.node for facts in seen.cluster.nodes.values())
    assessments = seen.audit(rules, deletions=False).assessments
    pools = plan_pools(assessments.values(), proposed)
    if not pools:
        doubts = [
            f"Also, {each}." for each in doubts_in_words(proposed.doubts()) if not each.endswith("there are none")
        ]
        raise HeadroomError(" ".join([f"{file} applies to none of these nodes.", *proposed.notes(), *doubts]))

    previews = [each for pool in pools for each in pool.previews]
    faults = {each.before.node.name: each.before.endpoints for each in previews if each.unknown}
    gaps = [*listing_gaps(seen.unread, seen.problems), *kubelet_gaps(faults)]
    verdict = verdict_of(previews)
    if verdict == Verdict.HARMLESS and seen.problems:  # a Node that could not be read may be one of them
        verdict = Verdict.UNKNOWN
    if output == options.Output.JSON:
        show_json(plan_data(pools, proposed.notes(), gaps, verdict))
    else:
        show(plan_sections(pools, proposed.notes(), gaps, verdict))
    raise typer.Exit({Verdict.HARMLESS: 0, Verdict.HARMFUL: 1, Verdict.UNKNOWN: 2}[verdict])
