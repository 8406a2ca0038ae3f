"""`explain`: all about one node."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from kube_headroom.cli import options
from kube_headroom.cli.access import with_exporter
from kube_headroom.cli.messages import print_error
from kube_headroom.errors import HeadroomError
from kube_headroom.sources.options import Access

if TYPE_CHECKING:
    from kube_headroom.report.explanation import Explanation


@with_exporter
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

    It also tells what happened on the node, and what to change. It asks a
    running exporter if it finds one, and otherwise looks once.

    NODE can be left out if the paths hold just one node. Write node/NAME if a
    file or folder here has the same name.

    \b
    Examples:
      kube-headroom explain ip-10-0-1-17
      kube-headroom explain worker-3 ./snapshot --all
      kubectl describe node worker-3 | kube-headroom explain -
    """
    from kube_headroom.cli.caveats import with_caveats
    from kube_headroom.cli.terminal import show
    from kube_headroom.report.blocks import Note, Section

    if _is_a_path(node, paths, access):
        node, paths = "", [Path(node), *(paths or ())]
    node = node.removeprefix("node/")
    own_rules = bool(policy or profile or pool_label or access.kubelet_access or not tuned)
    if not own_rules and (told := _from_exporter(access, paths, node, pods)):
        found, source, partial = told
        one_look, others, skipped = False, list[Section](), list[str]()
    else:
        from kube_headroom.cli.look import ask_knowledge, look, read_policy
        from kube_headroom.cli.missing_nodes import assess_missing, missing_sections
        from kube_headroom.cli.selector import by_name
        from kube_headroom.facts.node import UNKNOWN_NODE
        from kube_headroom.report.explanation import explanation_of
        from kube_headroom.report.gaps import listing_gaps

        rules = read_policy(policy, profile, pool_label)
        known = ask_knowledge(access, paths, node) if own_rules else None
        seen = look(paths, access, rules, choose=by_name(node), tuned=tuned, known=known, needs_node=False)
        audit, skipped = seen.audit(rules), seen.skipped
        missing = assess_missing(
            [name for name in seen.missing if name == UNKNOWN_NODE or not (node and seen.chosen)], audit
        )
        if not seen.chosen:
            show(missing_sections(missing, skipped))
            return
        assessment, others = audit.assessments[seen.chosen[0].name], missing_sections(missing)
        found = explanation_of(assessment, pods, tuple(listing_gaps(seen.unread, seen.problems)))
        source, partial = seen.source if assessment.has_history else "", seen.doubts
        one_look = bool(assessment.nearest) and not assessment.has_history
    answer, *sections = found.sections
    shown = [each for each in sections if everything or not each.detail]
    notes = [found.identity, *skipped, f"From {source}." if source else ""]
    if len(shown) < len(sections):
        info = f" and for the info findings ({', '.join(found.info_checks)})" if found.info_checks else ""
        notes.append(f"Add --all for the arithmetic{info}.")
    answers = with_caveats(answer.blocks, one_look=one_look, partial=partial)
    show([Section("", answers), *shown, *others, Section("", [Note(note, "quiet") for note in notes])])


def _from_exporter(
    access: Access, paths: list[Path] | None, node: str, pods: int | None
) -> "tuple[Explanation, str, str] | None":
    """The explanation, where it is from, and why it may be old."""
    from kube_headroom.cli.ask import ask
    from kube_headroom.cli.selector import whole_name
    from kube_headroom.report.explanation import Explanation

    query = {"node": node, "pods": "" if pods is None else str(pods)}
    asked = ask(access, paths, "explain", tuple[list[str], Explanation | None], query)
    if asked is None:
        return None
    names = [name for names, _ in asked.replies for name in names]
    if asked.missing and node not in names:
        if access.exporter:  # the kubeconfig may be of another cluster
            raise HeadroomError(f"no shard that answered has a node named {node}. {asked.missing[0]}")
        print_error(asked.missing[0])
        return None
    name = whole_name(node, names)
    found = next(each for _, each in asked.replies if each and each.name == name)
    return found, asked.source, " ".join(asked.notices)


def _is_a_path(word: str, further: list[Path] | None, access: Access) -> bool:
    is_file, is_folder = os.path.isfile(word), os.path.isdir(word)  # noqa: PTH112, PTH113 - these never raise
    if further:  # a folder with a plain name is then more likely the node's own, as in `explain worker-1 .`
        return is_file or (is_folder and "/" in word)
    if word in ("-", ".", "..") or "/" in word.removeprefix("node/"):
        return True
    if access.kubeconfig or access.context or access.has_exporter_url:
        return False
    if is_folder and "/" not in word:
        print_error(f"reading the folder {word}; for the cluster's node of that name, write node/{word}")
    return is_file or is_folder
