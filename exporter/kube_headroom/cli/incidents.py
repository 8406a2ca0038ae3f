"""`incidents`: what was killed anywhere in the cluster, and why."""

from typing import Annotated

from typer import Option

from kube_headroom.cli import options
from kube_headroom.cli.access import with_exporter
from kube_headroom.sources.options import Access

_ONE_LOOK = "One look sees only what pods and events still show, and seldom what grew. A running exporter keeps a week."


@with_exporter
def incidents(
    access: Access,
    paths: options.PathsArgument = None,
    since: Annotated[
        str, Option(metavar="TIME", help="Such as 12h, 7d or 2027-01-04T02:30 (UTC). Default: 24h, or all for files.")
    ] = "",
    until: Annotated[str, Option(metavar="TIME", help="The end of the range, written the same way.")] = "",
    namespace: Annotated[str, Option("--namespace", "-n", metavar="NAME", help="Of the victim or the cause.")] = "",
    workload: Annotated[str, Option(metavar="NAME", help="Part of the name of the victim or the cause.")] = "",
    node: Annotated[str, Option(metavar="NAME", help="The node's name, or its beginning.")] = "",
    kind: Annotated[str, Option("--kind", metavar="KIND", help="Such as eviction, node_oom or container_oom.")] = "",
    limit: Annotated[int, Option(min=0, metavar="N", help="List N incidents of each cause; 0 is all.")] = 10,
    output: options.OutputOption = options.Output.TABLE,
) -> None:
    """List what was evicted or killed, grouped by cause.

    It asks a running exporter if it finds one, and otherwise looks once.

    \b
    Examples:
      kube-headroom incidents
      kube-headroom incidents --since 7d -n shop
      kube-headroom incidents ./snapshot -o json
    """
    from kube_headroom.assessment.incidents.stories import matching, stories, time_range
    from kube_headroom.cli.ask import ask
    from kube_headroom.cli.caveats import with_caveats
    from kube_headroom.cli.terminal import show, show_json
    from kube_headroom.report import data
    from kube_headroom.report import incidents as report
    from kube_headroom.report.blocks import Note, Section
    from kube_headroom.report.findings import more

    filters = {"since": since or ("" if paths else "24h"), "until": until}
    filters |= {"namespace": namespace, "workload": workload, "node": node, "kind": kind}
    time_range(filters, 0)  # bad values are refused before anything is read
    matching((), filters)
    if asked := ask(access, paths, "incidents", report.IncidentList, filters):
        found, doubts, watched = report.join_lists(asked.replies), " ".join(asked.doubts), True
        notes, closing = [], []
    else:
        from kube_headroom.cli.look import look, read_policy
        from kube_headroom.cli.missing_nodes import assess_missing, what_to_save

        policy = read_policy(None, None, None)
        seen = look(paths, access, policy, needs_node=False)
        audit = seen.audit(policy, deletions=False)
        audit.assessments |= {each.node.name: each for each in assess_missing(seen.missing, audit)}
        found, watched = report.list_incidents(audit, filters), bool(seen.known)
        doubts, closing = seen.doubts_and_unread, [what_to_save(seen.missing)]
        notes = [*seen.skipped, *([] if watched else [_ONE_LOOK])]
    if output == options.Output.JSON:
        show_json({"version": data.VERSION, "notes": [doubts, *notes] if doubts else notes, **report.list_data(found)})
        return
    answer = report.list_answer(found, filters, complete=watched and not doubts)
    opening = [*with_caveats([answer], one_look=False, partial=doubts), *(Note(each, "quiet") for each in notes)]
    sections = [
        Section(
            "", [*report.story_blocks(found, each, limit or len(each)), *more(len(each), limit, "--limit 0 lists all.")]
        )
        for each in stories(found.incidents).values()
    ]
    show([Section("", opening), *sections, *closing])
