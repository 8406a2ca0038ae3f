"""The kubelet settings that decide allocatable, eviction and garbage collection."""

from fractions import Fraction
from typing import Literal

from msgspec import Struct

from kube_headroom.facts.other_settings import OtherSettings
from kube_headroom.facts.threshold import Threshold

# Where a setting came from. "kubelet" is its own word, "summary" follows from its figures, and the others are assumed.
Source = Literal["kubelet", "summary", "profile", "default"]

# Millicores or bytes by resource. The kubelet keeps fractions, as in 1.1Gi.
Reservation = dict[str, Fraction | int]


class ImageGCSettings(Struct, frozen=True):
    high_percent: int = 85
    low_percent: int = 80
    maximum_age: float = 0

    @property
    def enabled(self) -> bool:
        return self.high_percent < 100 or self.maximum_age > 0


class ContainerGCSettings(Struct, frozen=True):
    """The defaults are those of the kubelet's flags. A negative count means no limit."""

    max_dead_per_container: int = 1
    max_dead_per_node: int = -1
    min_age: float = 0


class KubeletSettings(Struct, frozen=True, kw_only=True):
    """What /configz reports or a profile predicts. No default threshold is implied: an empty map means none."""

    kube_reserved: Reservation = {}
    system_reserved: Reservation = {}
    reserved_cpus: int = 0  # the size of reservedSystemCPUs
    eviction_hard: dict[str, Threshold] | None = {}  # None where a profile does not know them
    eviction_soft: dict[str, Threshold] = {}
    eviction_soft_grace: dict[str, float] = {}  # seconds, by signal
    minimum_reclaim: dict[str, Threshold] = {}
    enforces_pods: bool = True
    enforces_kube_reserved: bool = False  # the reserve is then its cgroup's limit
    enforces_system_reserved: bool = False
    max_pods: int | None = None
    pods_per_core: int = 0
    image_gc: ImageGCSettings | None = None
    max_listed_images: int | None = None
    hugepage_aware_eviction: bool | None = None  # the feature gate, where it is set
    other: OtherSettings = {}


class KubeletFlags(Struct, frozen=True):
    """Settings that exist only as flags, so only /flagz shows them."""

    container_gc: ContainerGCSettings | None = None
    allocatable_ignores_eviction: bool = False
