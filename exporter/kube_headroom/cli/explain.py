"""`explain`: all about one node."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kube_headroom.cli import options
from kube_headroom.cli.access import with_access
from kube_headroom.cli.messages import print_error
from kube_headroom.sources.options import Access


@with_access
def explain(
    access: Access,
    node: Annotated[str, Argument(metavar="NODE", help="The node's name, or a beginning that no other has.")],
    paths: options.PathsArgument = None,
    everything: Annotated[
        bool, Option("--all", "-a", help="Add the arithmetic, each signal, garbage collection and info findings.")
    ] = False,
    pods: Annotated[int | None, Option(min=0, metavar="N", help="List N pods in eviction order; 0 is all.")] = None,
    policy: options.PolicyOption = None,
    profile: options.ProfileOption = None,
    pool_label: options.PoolLabelOption = None,
    tuned: options.TunedOption = True,
) -> None:
    """Show how near one node is to eviction, why, and who goes first.

    It also tells what happened on the node, and what to change.

    NODE can be left out if the paths hold just one node. Write node/NAME if a
    file or folder here has the same name.

    \b
    Examples:
      kube-headroom explain ip-10-0-1-17
      kube-headroom explain worker-3 ./snapshot --all
      kubectl describe node worker-3 | kube-headroom explain -
    """
    from kube_headroom.cli.look import look, read_policy
    from kube_headroom.cli.selector import by_name
    from kube_headroom.cli.terminal import show
    from kube_headroom.report.blocks import Note, Section
    from kube_headroom.report.explanation import NO_FORECAST, explain_node, identity
    from kube_headroom.report.gaps import listing_gaps

    rules = read_policy(policy, profile, pool_label)
    if _is_a_path(node, paths, access):
        node, paths = "", [Path(node), *(paths or ())]
    node = node.removeprefix("node/")
    seen = look(paths, access, rules, choose=by_name(node), tuned=tuned)
    name = seen.chosen[0].name
    gaps = tuple(listing_gaps(seen.unread, seen.problems))
    assessment = seen.audit(rules).assessments[name]
    answer, *sections = explain_node(assessment, seen.cluster.nodes[name], pods=pods, gaps=gaps)
    shown = [each for each in sections if everything or not each.detail]
    notes = [identity(assessment), NO_FORECAST * bool(assessment.nearest)]
    if len(shown) < len(sections):
        info = ", ".join(each.check for each in assessment.findings if each.severity == "info")
        notes.append("Add --all for the arithmetic" + f" and for the info findings ({info})" * bool(info) + ".")
    show([answer, *shown, Section("", [Note(note, "quiet") for note in notes])])


def _is_a_path(word: str, further: list[Path] | None, access: Access) -> bool:
    is_file, is_folder = os.path.isfile(word), os.path.isdir(word)  # noqa: PTH112, PTH113 - these never raise
    if further:  # a folder with a plain name is then more likely the node's own, as in `explain worker-1 .`
        return is_file or (is_folder and "/" in word)
    if word in ("-", ".", "..") or "/" in word.removeprefix("node/"):
        return True
    if access.kubeconfig or access.context:
        return False
    if is_folder and "/" not in word:
        print_error(f"reading the folder {word}; for the cluster's node of that name, write node/{word}")
    return is_file or is_folder
