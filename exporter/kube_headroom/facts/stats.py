"""What we keep of a kubelet's /stats/summary."""

from msgspec import Struct

from kube_headroom.facts.pod_use import LAYERS, PodUse


class Observation(Struct, frozen=True, gc=False):
    available: int
    capacity: int
    age: int = 0  # seconds by which it is older than the summary


class Usage(Struct, frozen=True, gc=False):
    working_set: int | None = None
    nanocores: int | None = None

    @property
    def millicores(self) -> int | None:
        return None if self.nanocores is None else round(self.nanocores / 1e6)


class Swap(Struct, frozen=True, gc=False):
    used: int
    capacity: int


class Stats(Struct, frozen=True, kw_only=True, gc=False):
    time: float | None = None
    signals: dict[str, Observation] = {}
    disks: dict[str, str] = {}  # for each filesystem, the first one that is the same disk
    empty_disks: tuple[str, ...] = ()  # reported with a capacity of 0, so they give no signal
    node: Usage = Usage()
    memory_usage: int | None = None
    memory_rss: int | None = None
    memory_committed: int | None = None  # on Windows, in place of the two above
    stalls: dict[str, float] = {}  # for memory and io: the share of the last minute in which no task could run
    swap: Swap | None = None
    components: dict[str, Usage] = {}  # pods, kubelet and runtime, where reported
    system_working_set: int | None = None  # of the cgroup that the kubelet's systemCgroups names
    image_store: int | None = None
    kubelet_started: str = ""
    clock_ahead: int = 0  # seconds by which the node's clock is ahead of ours, if that is more than a reply takes
    pods: PodUse = PodUse()

    def same_disk(self, one: str, other: str) -> bool:
        return one in self.disks and self.disks[one] == self.disks.get(other)

    def on_image_disk(self, signal: str) -> bool:
        return self.same_disk(signal.partition(".")[0], "imagefs")

    @property
    def image_bytes(self) -> int | None:
        """The image store without writable layers, which containerd counts in it."""
        if self.image_store is None or ("containerfs" in self.disks and not self.same_disk("containerfs", "imagefs")):
            return self.image_store
        return max(0, self.image_store - self.pods.total(LAYERS))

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
