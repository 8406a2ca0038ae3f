"""`workloads`: who has to change what."""

from typing import Annotated

from typer import Argument, Option

from kube_headroom.cli import options
from kube_headroom.cli.access import with_exporter
from kube_headroom.sources.options import Access


@with_exporter
def workloads(
    access: Access,
    name: Annotated[
        str, Argument(metavar="[NAME]", help="Part of the name of a workload, pod, container, team or node.")
    ] = "",
    paths: options.PathsArgument = None,
    namespace: Annotated[str, Option("--namespace", "-n", metavar="NAME", help="Only this namespace.")] = "",
    output: options.OutputOption = options.Output.TABLE,
) -> None:
    """List the workloads that leak, cause a shortage or are killed.

    Each comes with its nodes and its one fix. Only a running exporter sees
    leaks; if none is found, the command looks once.

    \b
    Examples:
      kube-headroom workloads
      kube-headroom workloads checkout -n shop
      kube-headroom workloads ./snapshot -o json
    """
    from pathlib import Path

    from kube_headroom.cli.ask import ask
    from kube_headroom.cli.caveats import with_caveats
    from kube_headroom.cli.messages import print_error
    from kube_headroom.cli.terminal import show, show_json
    from kube_headroom.report import workloads as report
    from kube_headroom.report.blocks import Section

    if name == "-" or name.startswith((".", "/")) or ("/" in name and Path(name).exists()):
        name, paths = "", [Path(name), *(paths or ())]
    if asked := ask(access, paths, "workloads", report.Listing, {"q": name, "namespace": namespace}):
        listing, doubts, sees_growth = report.joined(asked.replies), " ".join(asked.doubts), True
    else:
        from kube_headroom.cli.look import look, read_policy

        policy = read_policy(None, None, None)
        seen = look(paths, access, policy)
        audit, sees_growth = seen.audit(policy, deletions=False), seen.known is not None
        listing = report.list_workloads(audit.assessed(), audit.fix_for, name, namespace, None)
        doubts = seen.doubts_and_unread
    if output == options.Output.JSON:
        if doubts:
            print_error(doubts)
        show_json(report.workloads_data(listing) | {"seesGrowth": sees_growth, "complete": not doubts})
        return
    answer = report.workloads_answer(listing, filtered=bool(name or namespace), complete=not doubts)
    entries = [report.workload_entry(row, listing.now) for row in listing.rows]
    show([Section("", with_caveats([answer], one_look=not sees_growth, partial=doubts)), Section("", entries)])
