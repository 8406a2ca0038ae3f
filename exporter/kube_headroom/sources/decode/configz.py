"""A kubelet's /configz. It shows the settings in effect, so no default threshold is ever added."""

from functools import lru_cache
from typing import Annotated

from msgspec import Meta, field, json, to_builtins

from kube_headroom.errors import HeadroomError
from kube_headroom.facts.other_settings import other_settings, plumbing
from kube_headroom.facts.settings import ImageGCSettings, KubeletSettings, Reservation
from kube_headroom.facts.sharing import shared
from kube_headroom.facts.threshold import SIGNALS, Threshold, parse_reclaims, parse_threshold
from kube_headroom.sources.decode.meta import Wire
from kube_headroom.units.notation import count_cpus, parse_duration
from kube_headroom.units.quantity import LARGEST, Written
from kube_headroom.units.resources import RESERVABLE, exact_amount

Percent = Annotated[int, Meta(ge=0, le=100)]
Count = Annotated[int, Meta(ge=0, lt=2**31)]


class KubeletConfig(Wire):
    kube_reserved: dict[str, Written] | None = None
    system_reserved: dict[str, Written] | None = None
    reserved_system_cpus: str = field(default="", name="reservedSystemCPUs")
    eviction_hard: dict[str, Written] | None = None
    eviction_soft: dict[str, Written] | None = None
    eviction_soft_grace_period: dict[str, str] | None = None
    eviction_minimum_reclaim: dict[str, Written] | None = None
    enforce_node_allocatable: list[str] | None = None
    max_pods: Count | None = None
    pods_per_core: Count = 0
    image_gc_high: Percent | None = field(default=None, name="imageGCHighThresholdPercent")
    image_gc_low: Percent | None = field(default=None, name="imageGCLowThresholdPercent")
    image_maximum_age: str = field(default="0s", name="imageMaximumGCAge")
    feature_gates: dict[str, bool] | None = None
    node_status_max_images: int | None = None
    # The rest is only compared with a policy.
    container_log_max_files: int | None = None
    container_log_max_size: str | None = None
    cpu_cfs_quota: bool | None = field(default=None, name="cpuCFSQuota")
    cpu_manager_policy: str | None = None
    eviction_max_pod_grace_period: int | None = None
    eviction_pressure_transition_period: str | None = None
    fail_swap_on: bool | None = None
    image_minimum_age: str | None = field(default=None, name="imageMinimumGCAge")
    kernel_memcg_notification: bool | None = None
    kube_reserved_cgroup: str | None = None
    local_storage_capacity_isolation: bool | None = None
    memory_manager_policy: str | None = None
    memory_swap: dict[str, str] | None = None
    pod_pids_limit: int | None = None
    qos_reserved: dict[str, str] | None = None
    single_process_oom_kill: bool | None = field(default=None, name="singleProcessOOMKill")
    system_reserved_cgroup: str | None = None
    topology_manager_policy: str | None = None
    # These only tell `plan` that a file leaves them as they are.
    cgroup_driver: str | None = None
    cgroup_root: str | None = None
    cgroups_per_qos: bool | None = field(default=None, name="cgroupsPerQOS")
    container_runtime_endpoint: str | None = None
    cpu_cfs_quota_period: str | None = field(default=None, name="cpuCFSQuotaPeriod")
    fail_cgroup_v1: bool | None = None
    kubelet_cgroups: str | None = None
    max_open_files: int | None = None
    memory_throttling_factor: float | None = None
    oom_score_adj: int | None = None
    pod_logs_dir: str | None = None
    protect_kernel_defaults: bool | None = None
    static_pod_path: str | None = None
    system_cgroups: str | None = None
    topology_manager_scope: str | None = None


class Configz(Wire):
    kubeletconfig: KubeletConfig


def to_settings(configz: Configz) -> KubeletSettings:
    return _settings(json.encode(configz.kubeletconfig))


@lru_cache(maxsize=256)
def _settings(encoded: bytes) -> KubeletSettings:
    """The nodes of a pool have the same settings, and share them."""
    config = json.decode(encoded, type=KubeletConfig)
    if config == KubeletConfig():
        raise HeadroomError("kubeletconfig holds none of a kubelet's settings")
    image_gc = None
    if config.image_gc_high is not None and config.image_gc_low is not None:
        image_gc = ImageGCSettings(config.image_gc_high, config.image_gc_low, parse_duration(config.image_maximum_age))
    enforced, graces = config.enforce_node_allocatable or (), config.eviction_soft_grace_period or {}
    return KubeletSettings(
        kube_reserved=_reservation(config.kube_reserved or {}),
        system_reserved=_reservation(config.system_reserved or {}),
        reserved_cpus=count_cpus(config.reserved_system_cpus),
        eviction_hard=_thresholds(config.eviction_hard or {}),
        eviction_soft=_thresholds(config.eviction_soft or {}),
        eviction_soft_grace={signal: parse_duration(graces[signal]) for signal in SIGNALS if signal in graces},
        minimum_reclaim=parse_reclaims(config.eviction_minimum_reclaim or {}),
        enforces_pods="pods" in enforced,
        enforces_kube_reserved="kube-reserved" in enforced,
        enforces_system_reserved="system-reserved" in enforced,
        max_pods=config.max_pods,
        pods_per_core=config.pods_per_core,
        image_gc=image_gc,
        hugepage_aware_eviction=(config.feature_gates or {}).get("HugepageAwareEviction"),
        other=shared(other_settings(to_builtins(config)) | plumbing(to_builtins(config))),
        max_listed_images=config.node_status_max_images,
    )


def _reservation(written: dict[str, Written]) -> Reservation:
    reservation: Reservation = {name: exact_amount(name, written[name]) for name in RESERVABLE if name in written}
    if not all(0 <= value <= LARGEST for value in reservation.values()):
        raise HeadroomError("a reservation is negative or out of range")
    return reservation


def _thresholds(written: dict[str, Written]) -> dict[str, Threshold]:
    parsed = {signal: parse_threshold(written[signal]) for signal in SIGNALS if signal in written}
    return {signal: threshold for signal, threshold in parsed.items() if threshold}
