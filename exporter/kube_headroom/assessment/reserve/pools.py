"""The pool basis: the node against what most of its peers hold back."""

from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec import Struct

from kube_headroom.assessment.reserve.drift import Comparison
from kube_headroom.assessment.reserve.expectation import Platform
from kube_headroom.facts.node import ROLE_PREFIX, Node
from kube_headroom.facts.sharing import sharer
from kube_headroom.units.resources import CPU, GI, MEMORY, NOISE, PODS, RESERVABLE, STORAGE, Amounts

MIN_PEERS = 3
MEMORY_SPREAD = 0.05  # among machines with no instance type
DISK_SPREAD = 0.01

_RELEASES_NAMED = 3
_shared = sharer(1024)


class Side(Struct, frozen=True):
    """Some nodes of a pool, with the commonest pairs of OS image and kubelet version among them."""

    count: int
    releases: tuple[tuple[str, str], ...]


class Split(Struct, frozen=True):
    majority: Side
    minority: Side


class PoolVerdict(Struct, frozen=True):
    comparison: Comparison
    split: Split | None = None  # only for a node that differs, so that the others' verdicts hold as peers come and go


class _Group(Struct, frozen=True, gc=False):
    platform: str
    pool: str
    instance_type: str
    windows: bool
    roles: frozenset[str]
    cores: int | None
    pods: int | None
    hugepages: int


class _Size(Struct, frozen=True, order=True, gc=False):
    held: int  # hugepages aside, which peers have alike
    capacity: int


class _Shape(Struct, frozen=True, gc=False):
    """All that a verdict depends on. A pool has few shapes, however many nodes it has."""

    sizes: tuple[_Size | None, ...]  # in the order of RESERVABLE
    release: tuple[str, str]

    def size(self, resource: str) -> _Size | None:
        return self.sizes[RESERVABLE.index(resource)]


class Pools:
    """Every node of the cluster, also those of other shards. Only groups that changed are judged again."""

    def __init__(self) -> None:
        self._places: dict[str, tuple[_Group, _Shape]] = {}
        self._groups: dict[_Group, dict[_Shape, set[str]]] = {}
        self._changed: set[_Group] = set()
        self._verdicts: dict[str, PoolVerdict] = {}

    def put(self, node: Node, platform: Platform) -> None:
        if platform.virtual:
            self.remove(node.name)
            return
        place = group, shape = _shared(_group(node, platform)), _shared(_shape(node))
        if self._places.get(node.name) != place:
            self._leave(node.name)
            self._places[node.name] = place
            self._groups.setdefault(group, {}).setdefault(shape, set()).add(node.name)
            self._changed.add(group)

    def remove(self, name: str) -> None:
        self._leave(name)
        self._verdicts.pop(name, None)

    def settle(self) -> set[str]:
        """Judge the groups that changed, and name the nodes whose verdict is new."""
        new = set()
        for group in self._changed & self._groups.keys():
            members = self._groups[group]
            verdicts = _judge(group, Counter({shape: len(names) for shape, names in members.items()}))
            for shape, names in members.items():
                verdict = verdicts.get(shape)
                for name in [name for name in names if self._verdicts.get(name) != verdict]:
                    new.add(name)
                    if verdict:
                        self._verdicts[name] = verdict
                    else:
                        del self._verdicts[name]
        self._changed.clear()
        return new

    def verdict(self, name: str) -> PoolVerdict | None:
        return self._verdicts.get(name)

    def _leave(self, name: str) -> None:
        if name in self._places:
            group, shape = self._places.pop(name)
            members = self._groups[group]
            members[shape].remove(name)
            if not members[shape]:
                del members[shape]
            if not members:
                del self._groups[group]
            self._changed.add(group)


def _group(node: Node, platform: Platform) -> _Group:
    return _Group(
        platform.name,
        platform.pool,
        # k3s and RKE2 put their own name there, whatever the machine.
        "" if node.instance_type == platform.name else node.instance_type,
        node.is_windows,
        frozenset(label for label in node.labels if label.startswith(ROLE_PREFIX)),
        node.capacity.get(CPU),
        node.capacity.get(PODS),
        node.hugepages,
    )


def _shape(node: Node) -> _Shape:
    def size(resource: str) -> _Size | None:
        capacity, allocatable = node.capacity.get(resource), node.allocatable.get(resource)
        if not capacity or allocatable is None:
            return None
        return _Size(capacity - allocatable - (node.hugepages if resource == MEMORY else 0), capacity)

    return _Shape(tuple(map(size, RESERVABLE)), (node.os_image, node.kubelet_version))


def _judge(group: _Group, counts: Counter[_Shape]) -> dict[_Shape, PoolVerdict]:
    expected: dict[_Shape, Amounts] = {}
    drift: dict[_Shape, Amounts] = {}
    splits: dict[_Shape, Split] = {}
    for resource, peers in _peers(group, counts):
        sizes = {shape: size for shape in peers if (size := shape.size(resource))}
        weights: Counter[_Size] = Counter()
        for shape, size in sizes.items():
            weights[size] += counts[shape]
        gaps = _gaps(weights, NOISE[resource])
        if gaps is None:
            continue
        odd = {shape for shape, size in sizes.items() if gaps[size]}
        if odd:
            split = Split(_side(sizes.keys() - odd, counts), _side(odd, counts))
            splits.update({shape: split for shape in odd if shape not in splits})
        for shape, size in sizes.items():
            allocatable = size.capacity - size.held - (group.hugepages if resource == MEMORY else 0)
            expected.setdefault(shape, {})[resource] = max(0, allocatable + gaps[size])
            drift.setdefault(shape, {})[resource] = max(-allocatable, gaps[size])
    return {shape: PoolVerdict(Comparison(expected[shape], drift[shape]), splits.get(shape)) for shape in expected}


def _peers(group: _Group, shapes: Iterable[_Shape]) -> Iterator[tuple[str, list[_Shape]]]:
    for machines in [list(shapes)] if group.instance_type else _alike(shapes, MEMORY, MEMORY_SPREAD):
        yield CPU, machines
        yield MEMORY, machines
        for disks in _alike(machines, STORAGE, DISK_SPREAD):
            yield STORAGE, disks


def _alike(shapes: Iterable[_Shape], resource: str, spread: float) -> list[list[_Shape]]:
    """Runs of shapes whose capacities all lie within the spread of each other."""
    capacities = {shape: size.capacity for shape in shapes if (size := shape.size(resource))}
    runs: list[list[_Shape]] = []
    for shape in sorted(capacities, key=capacities.__getitem__):
        if not runs or capacities[shape] > capacities[runs[-1][0]] * (1 + spread):
            runs.append([])
        runs[-1].append(shape)
    return runs


def _gaps(weights: Counter[_Size], noise: int) -> dict[_Size, int] | None:
    """How much more than the majority each size holds back. None if there is no majority."""
    total = weights.total()
    if total < MIN_PEERS:
        return None
    ordered = sorted(weights)
    # A majority that holds back about the same spans the middle of the order, so two candidates are enough.
    for reference in (max(ordered, key=weights.__getitem__), _median(ordered, weights)):
        slope = _steepest_slope(reference, weights, noise)
        gaps = {size: 0 if _agrees(size, reference, slope, noise) else size.held - reference.held for size in ordered}
        if 2 * sum(weights[size] for size in ordered if not gaps[size]) > total:
            return gaps
    return None


def _median(ordered: list[_Size], weights: Counter[_Size]) -> _Size:
    left = weights.total() / 2
    return next(size for size in ordered if (left := left - weights[size]) < 0)


def _steepest_slope(reference: _Size, weights: Counter[_Size], noise: int) -> float:
    """The most that the amount held back can grow with capacity under the same settings.

    A percentage grows by exactly the share that is held back, and a tiered formula by less. Where most nodes hold back
    the same at different capacities, it is shown not to grow at all.
    """
    share = max(0.0, reference.held / reference.capacity)
    same = [size for size in weights if abs(size.held - reference.held) < noise]
    span = max(size.capacity for size in same) - min(size.capacity for size in same)
    if span and 2 * sum(weights[size] for size in same) > weights.total():
        return min(share, 3 * noise / span)
    return share


def _agrees(size: _Size, reference: _Size, slope: float, noise: int) -> bool:
    small, large = sorted((size, reference), key=lambda each: each.capacity)
    growth, allowed = large.held - small.held, slope * (large.capacity - small.capacity)
    if -noise < growth < allowed + noise:
        return True
    # Formulas that count in whole GiB jump by one between machines that differ a little.
    crosses = large.capacity // GI != small.capacity // GI or large.capacity - small.capacity > GI / 2
    return crosses and -noise < growth - GI < allowed + noise


def _side(shapes: Iterable[_Shape], counts: Counter[_Shape]) -> Side:
    releases: Counter[tuple[str, str]] = Counter()
    for shape in shapes:
        releases[shape.release] += counts[shape]
    commonest = sorted(releases, key=lambda release: (-releases[release], release))
    return Side(releases.total(), tuple(commonest[:_RELEASES_NAMED]))
