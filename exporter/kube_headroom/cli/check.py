"""`check`: one pass over a cluster or saved files."""

from enum import StrEnum
from typing import Annotated

import typer
from typer import Option

from kube_headroom.cli import options
from kube_headroom.cli.access import with_exporter
from kube_headroom.sources.options import Access


class CheckOutput(StrEnum):
    TABLE = "table"
    JSON = "json"
    PROMETHEUS = "prometheus"


class Sort(StrEnum):
    WORST = "worst"
    NAME = "name"
    POOL = "pool"
    USED = "used"
    PRESSURE = "pressure"
    REQUESTS = "requests"
    HELD = "held"
    DRIFT = "drift"


class FailOn(StrEnum):
    INFO = "info"
    WARNING = "warning"
    NEVER = "never"


@with_exporter
def check(
    access: Access,
    paths: options.PathsArgument = None,
    output: Annotated[
        CheckOutput, Option("--output", "-o", help="prometheus is what serve exposes.")
    ] = CheckOutput.TABLE,
    selector: options.SelectorOption = "",
    sort: Annotated[Sort, Option(help="The order of the nodes.")] = Sort.WORST,
    limit: Annotated[
        int | None, Option(min=0, metavar="N", help="List the first N nodes; 0 is all. A terminal gets 20.")
    ] = None,
    fail_on: Annotated[FailOn, Option(help="The least severity that gives exit 1.")] = FailOn.WARNING,
    strict: Annotated[
        bool, Option("--strict", help="Exit 2 if anything could not be read, or the policy applies to no node.")
    ] = False,
    policy: options.PolicyOption = None,
    profile: options.ProfileOption = None,
    pool_label: options.PoolLabelOption = None,
    tuned: options.TunedOption = True,
    deletions: options.DeletionsOption = True,
    owners: options.OwnersIfSavedOption = None,
) -> None:
    """Check every node, and show the worst first.

    It asks a running exporter if it finds one, and otherwise looks once.

    Exit 0: nothing above info. Exit 1: findings, or a node that is not ready. Exit 2: could not check.

    \b
    Examples:
      kube-headroom check
      kube-headroom check -l karpenter.sh/nodepool=batch --sort used
      kube-headroom check nodes.json pods.json --policy policy.yaml -o json
      kubectl describe nodes | kube-headroom check -
    """
    from kube_headroom.cli.check_report import asked_report, default_limit

    rows = None if output != CheckOutput.TABLE else default_limit() if limit is None else limit
    own_rules = policy or profile or pool_label or access.kubelet_access or owners or not (tuned and deletions)
    needs_look = bool(own_rules or selector or output == CheckOutput.PROMETHEUS)
    down: list[str] = []
    report = None if needs_look else asked_report(access, paths, sort, rows, down)
    if report is None:
        from kube_headroom.cli.check_look import looked_report, print_metrics
        from kube_headroom.cli.look import ask_knowledge, look, read_policy
        from kube_headroom.cli.selector import by_labels

        choose, rules = by_labels(selector), read_policy(policy, profile, pool_label)
        known = ask_knowledge(access, paths, down=down) if needs_look else None
        seen = look(paths, access, rules, choose=choose, tuned=tuned, owners=owners, known=known, needs_node=False)
        audit = seen.audit(rules, deletions=deletions)
        report = looked_report(seen, audit, sort, rows, down, as_data=output == CheckOutput.JSON)
        if output == CheckOutput.PROMETHEUS:
            print_metrics(seen, audit)
    if rows is not None:
        report.print_table(rows)
    elif output == CheckOutput.JSON:
        report.print_json()
    raise typer.Exit(report.exit_code(fail_on, strict=strict))
