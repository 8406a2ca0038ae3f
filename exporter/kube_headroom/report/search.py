"""Finds the nodes that were meant by some words."""

from kube_headroom.assessment.node import Assessment

MAX_WORDS = 8


def search_nodes(nodes: list[Assessment], text: str) -> tuple[list[Assessment], int]:
    """The nodes that match every word, and how many more would if no word were taken as a whole name.

    A word that is a whole name finds only that, so that `node-1` leaves out `node-10`. `node-1*` finds both.
    """
    words = text.casefold().replace(",", " ").split()[:MAX_WORDS]
    if not words:
        return nodes, 0
    found = [(each, _names(each)) for each in nodes]
    for word in words:
        part = word.removeprefix("node/").strip("*")
        found = [(each, names) for each, names in found if part in names]
    containing = len(found)
    for word in words:
        whole = f" {word.removeprefix('node/')} "
        found = [(each, names) for each, names in found if whole in names] or found
    return [each for each, _ in found], containing - len(found)


def _names(assessment: Assessment) -> str:
    """With a space on both sides of each."""
    node, nearest = assessment.node, assessment.nearest
    names = [node.name, node.name.partition(".")[0], node.address, node.instance_type]
    names += assessment.reserve.expectation.platform.pool.split(",")
    names += [finding.check for finding in assessment.findings]
    names += [fault.reason for fault in assessment.endpoints.values() if fault]
    causes = [*(nearest.causes if nearest else ()), *(each.cause for each in assessment.leaks)]
    causes += [each.cause for each in assessment.shortages if each.cause]
    named = [(each.workload, each.pod) for each in causes]
    named += [(each.pod.workload, each.pod.name) for each in assessment.near_limits]
    for each in assessment.timeline:
        named += [(one.workload, one.pod) for one in (each.cause, each.victim) if one]
    names += [f"{workload} {workload.namespace}/{pod}" for workload, pod in named if workload]
    names += [nearest.victim.title] if nearest and nearest.victim else []
    return f" {' '.join(names)} ".casefold()
