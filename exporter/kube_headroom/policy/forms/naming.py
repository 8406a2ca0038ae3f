"""How each platform's file names its nodes."""

from msgspec import Struct

from kube_headroom.facts.node import ROLE_PREFIX, Node
from kube_headroom.facts.tuning.recommend import Match
from kube_headroom.text import printable, shorten
from kube_headroom.yaml_text import KeyPath, Tree, put, value_at

ADVISED_FOR = "# Advised for the pool:"  # `advise` puts it above each document, since most cannot name their nodes

_CONTROL_PLANE = (Match(label=f"{ROLE_PREFIX}control-plane"), Match(label=f"{ROLE_PREFIX}master"))


class Scope(Struct, frozen=True):
    words: str
    nodes: tuple[Match, ...] | None = None  # None for all
    narrowness: int = 0  # settings for fewer nodes lie over those for more
    label: tuple[str, str] | None = None  # a key and value that all of the nodes have
    pool: str | None = None


ALL = Scope("all selected nodes, since it names none")
CONTROL_PLANE = Scope("the control plane's nodes", _CONTROL_PLANE, 1)
WORKERS = Scope("the nodes outside the control plane", (Match(unless=_CONTROL_PLANE),), 1)


def in_pool(pool: str) -> Scope:
    words = f"the pool {shorten(printable(pool))}" if pool else "the nodes that are in no pool"
    return Scope(words, narrowness=2, pool=pool)


def labelled(labels: dict[str, str]) -> Scope:
    nodes: tuple[Match, ...] | None = None
    for label, value in labels.items():
        nodes = (Match(label=label, value=value, match=nodes),)
    words = shorten(printable(", ".join(f"{label}={value}" for label, value in labels.items())), 300)
    return Scope(f"the nodes labelled {words}", nodes, 2, next(iter(labels.items())))


class Naming:
    """For a file that always stands for the same nodes."""

    def __init__(self, scope: Scope = ALL) -> None:
        self._scope = scope

    def read(self, document: Tree) -> Scope:
        return self._scope

    def write(self, document: Tree, node: Node) -> None:
        pass


class ByName(Naming):
    """The platform puts the name in the file on each of its nodes, as a label."""

    def __init__(self, label: str, path: KeyPath = ("metadata", "name")) -> None:
        self.label = label
        self._path = path

    def read(self, document: Tree) -> Scope:
        name = value_at(document, self._path)
        return labelled({self.label: name}) if isinstance(name, str) else ALL

    def write(self, document: Tree, node: Node) -> None:
        if self.label in node.labels:
            put(document, self._path, node.labels[self.label])


class ByTalosType(Naming):
    def read(self, document: Tree) -> Scope:
        scopes = {"worker": WORKERS, "controlplane": CONTROL_PLANE, "init": CONTROL_PLANE}
        return scopes.get(str(value_at(document, ("machine", "type"))), ALL)


class ByMachineConfigPool(Naming):
    """The selector tests a pool's labels. Two of them give the pool's name, which is its nodes' role."""

    _SELECTOR = ("spec", "machineConfigPoolSelector")
    _POOL = "pools.operator.machineconfiguration.openshift.io/"
    _ROLE_KEY = "machineconfiguration.openshift.io/role"

    def read(self, document: Tree) -> Scope:
        if not value_at(document, self._SELECTOR):
            return ALL
        roles = self._roles(value_at(document, self._SELECTOR))
        if not roles:
            return Scope("all selected nodes, since a Node does not show the labels that it seeks on a pool")
        nodes = tuple(
            Match(label=ROLE_PREFIX + role, unless=None if role == "master" else _CONTROL_PLANE) for role in roles
        )
        # A custom pool has the workers' settings until it is given its own.
        return Scope(
            f"the nodes with the role {shorten(printable(' or '.join(roles)))}", nodes, 1 if "worker" in roles else 2
        )

    def write(self, document: Tree, node: Node) -> None:
        roles = {key.removeprefix(ROLE_PREFIX) for key in node.labels if key.startswith(ROLE_PREFIX)}
        pool = "master" if roles & {"master", "control-plane"} else min(roles - {"worker"}, default="worker")
        put(document, ("metadata", "name"), f"{pool}-reserve")
        put(document, (*self._SELECTOR, "matchLabels"), {self._POOL + pool: ""})

    def _roles(self, selector: object) -> list[str]:
        labels, expressions = value_at(selector, ("matchLabels",)), value_at(selector, ("matchExpressions",))
        tests = [(key, [value]) for key, value in labels.items()] if isinstance(labels, dict) else []
        for each in expressions if isinstance(expressions, list) else ():
            if value_at(each, ("operator",)) in ("In", "Exists"):
                tests.append((str(each.get("key")), each.get("values")))
        for key, values in tests:
            if key.startswith(self._POOL):
                return [key.removeprefix(self._POOL)]
            if key == self._ROLE_KEY and isinstance(values, list):
                return [str(each) for each in values]
        return []
