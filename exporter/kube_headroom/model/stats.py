"""What we keep of a kubelet's /stats/summary."""

from msgspec import Struct


class Observation(Struct, frozen=True, gc=False):
    available: int
    capacity: int


class Usage(Struct, frozen=True, gc=False):
    working_set: int | None = None
    nanocores: int | None = None


class Stats(Struct, frozen=True, kw_only=True, gc=False):
    time: float | None = None
    signals: dict[str, Observation] = {}
    empty_disks: tuple[str, ...] = ()  # reported with a capacity of 0, so they give no signal
    node: Usage = Usage()
    memory_usage: int | None = None
    memory_rss: int | None = None
    components: dict[str, Usage] = {}  # pods, kubelet and runtime, where reported
    image_store: int | None = None
    kubelet_started: str = ""
    pod_working_sets: dict[str, int] = {}  # by pod UID

    def same_disk(self, one: str, other: str) -> bool:
        """The summary names no device, so equal capacity and inodes stand for one disk."""
        size = self._disk_size(one)
        return size[0] is not None and size == self._disk_size(other)

    def _disk_size(self, disk: str) -> list[int | None]:
        seen = (self.signals.get(f"{disk}.available"), self.signals.get(f"{disk}.inodesFree"))
        return [observation.capacity if observation else None for observation in seen]

    def usage_by_component(self) -> dict[str, Usage]:
        """The components, and `other` for the rest of the node, kubelet and runtime too where they are not reported."""
        if "pods" not in self.components:
            return self.components
        parts = self.components.values()
        other = Usage(
            _rest(self.node.working_set, [part.working_set for part in parts]),
            _rest(self.node.nanocores, [part.nanocores for part in parts]),
        )
        return self.components | {"other": other}


def _rest(whole: int | None, parts: list[int | None]) -> int | None:
    if whole is None or None in parts:
        return None
    # The parts are sampled at different moments, so they can add up to more than the whole.
    return max(0, whole - sum(filter(None, parts)))
