"""A loaded policy: the user's profiles and rules, ahead of the built-in ones."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from kube_headroom.model.expectation import Expectation, Platform
from kube_headroom.model.node import Node
from kube_headroom.model.pod import Pod


class Policy:
    pod_label_keys: frozenset[str] = frozenset()  # the pod labels that some rule tests

    def recognise(self, node: Node) -> Platform:
        return Platform()

    def expect(self, node: Node, pods: Iterable[Pod] | None) -> Expectation:
        return Expectation()


def policy_files(paths: Sequence[Path]) -> list[Path]:
    """The files that these files and folders stand for."""
    return list(paths)


def load_policy(
    paths: Sequence[Path] = (),
    *,
    profile: str | None = None,
    pool_label: str | None = None,
    check_names: Collection[str] = (),
) -> Policy:
    return Policy()
