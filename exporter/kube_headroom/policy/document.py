"""The policy format. The JSON Schema for editors is generated from these declarations."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from kube_headroom.facts.other_settings import KEYS, PLUMBING
from kube_headroom.facts.tuning.recommend import Match
from kube_headroom.units.quantity import Written

VERSION = 1
UNKNOWN = "unknown"  # in place of an amount

Name = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$(?!\n)", max_length=100)]
Percent = Annotated[int, Meta(ge=0, le=100)]

# These bear on neither a node's resources nor its running pods.
HARMLESS_KEYS = """
address allowedUnsafeSysctls apiVersion authentication authorization clusterDNS clusterDomain
configMapAndSecretChangeDetectionStrategy containerLogMaxWorkers containerLogMonitorInterval contentType
cpuManagerReconcilePeriod crashLoopBackOff enableContentionProfiling enableControllerAttachDetach
enableDebugFlagsHandler enableDebuggingHandlers enableProfilingHandler enableServer enableSystemLogHandler
enableSystemLogQuery eventBurst eventRecordQPS fileCheckFrequency hairpinMode healthzBindAddress healthzPort
httpCheckFrequency imagePullCredentialsVerificationPolicy iptablesDropBit iptablesMasqueradeBit kind kubeAPIBurst
kubeAPIQPS logging makeIPTablesUtilChains maxParallelImagePulls nodeLeaseDurationSeconds nodeStatusMaxImages
nodeStatusReportFrequency nodeStatusUpdateFrequency podCIDR port preloadedImagesVerificationAllowlist providerID
readOnlyPort registerNode registerWithTaints registryBurst registryPullQPS resolvConf rotateCertificates
runtimeRequestTimeout seccompDefault serializeImagePulls serverTLSBootstrap showHiddenMetricsForVersion
shutdownGracePeriod shutdownGracePeriodByPodPriority shutdownGracePeriodCriticalPods streamingConnectionIdleTimeout
syncFrequency tlsCertFile tlsCipherSuites tlsCurvePreferences tlsMinVersion tlsPrivateKeyFile tracing volumePluginDir
volumeStatsAggPeriod
"""
_NOT_PREVIEWED = f"""{PLUMBING} cpuManagerPolicyOptions featureGates imageServiceEndpoint memoryReservationPolicy
reservedMemory runOnce staticPodURL staticPodURLHeader topologyManagerPolicyOptions userNamespaces"""

# A profile takes these beside those of `Settings`, so that a whole KubeletConfiguration can be pasted in.
OTHER_KUBELET_KEYS = frozenset((HARMLESS_KEYS + _NOT_PREVIEWED).split()) | (KEYS - {"enforceNodeAllocatable"})


class Part(Struct, frozen=True, kw_only=True, omit_defaults=True, rename="camel"):
    pass


class Tier(Part, frozen=True, kw_only=True):
    """A rate for the part of the input between the tier before and `upTo`."""

    up_to: Written | None = None
    share: str | None = None
    each: "Amount | None" = None


class FormulaCase(Part, frozen=True, kw_only=True):
    """An amount for nodes that match and whose input is within the bounds."""

    match: tuple[Match, ...] = ()
    start: Written | None = field(default=None, name="from")
    up_to: Written | None = None
    below: Written | None = None
    use: "Amount"


class Formula(Part, frozen=True, kw_only=True):
    """The sum of base, the first case that holds, the rate or tiers, and add; then rounded; then held to its limits."""

    of: str | None = None
    base: "Amount | None" = None
    cases: tuple[FormulaCase, ...] = ()
    share: str | None = None
    each: "Amount | None" = None
    tiers: tuple[Tier, ...] = ()
    add: "tuple[Amount, ...]" = ()
    round_down: Written | None = None
    round_up: Written | None = None
    round_half_up: Written | None = None
    round_half_down: Written | None = None
    at_least: "Amount | None" = None
    at_most: "Amount | None" = None


# A quantity, "$parameter", "unknown" or a formula.
Amount = Written | Formula


class Settings(Part, frozen=True, kw_only=True):
    parameters: dict[str, Amount] = {}
    kube_reserved: dict[str, Amount] = {}
    system_reserved: dict[str, Amount] = {}
    reserved_system_cpus: Written | None = field(default=None, name="reservedSystemCPUs")
    eviction_hard: dict[str, Written] | None = None
    eviction_soft: dict[str, Written] | None = None
    merge_default_eviction_settings: bool | None = None
    enforce_node_allocatable: tuple[str, ...] | None = None
    image_gc_high: Percent | None = field(default=None, name="imageGCHighThresholdPercent")
    image_gc_low: Percent | None = field(default=None, name="imageGCLowThresholdPercent")
    image_maximum_age: str | None = field(default=None, name="imageMaximumGCAge")
    unlisted_settings: Literal["default", "unknown"] | None = None
    variants: "tuple[VariantEntry, ...]" = ()
    as_written: dict[str, Any] = {}  # no key of the format: the loader keeps the whole mapping here


class VariantEntry(Settings, frozen=True, kw_only=True):
    """Settings laid over the profile's. A node may follow any one of the variants that apply to it."""

    name: str = ""
    match: tuple[Match, ...] = ()
    unless: tuple[Match, ...] = ()


class PoolSource(Part, frozen=True, kw_only=True):
    """Where a Node names its pool. A prefix stands for the rest of every label key that starts with it."""

    label: str | None = None
    label_prefix: str | None = None
    annotation: str | None = None


class ProfileEntry(Settings, frozen=True, kw_only=True):
    """The kubelet settings that some nodes should have."""

    name: Name
    extends: str | None = None
    description: str = ""
    source: str = ""
    pool: tuple[PoolSource, ...] | None = None
    virtual: bool | None = None
    disabled_checks: tuple[str, ...] = ()


class RecommendEntry(Part, frozen=True, kw_only=True):
    """Gives a profile to the nodes that match. The lowest priority number wins."""

    profile: str
    priority: Annotated[int, Meta(ge=0)] | None = None
    match: tuple[Match, ...] | None = None


class PolicyDocument(Part, frozen=True, kw_only=True):
    """A kube-headroom policy."""

    version: int = VERSION
    parameters: dict[str, Amount] = {}
    profile: tuple[ProfileEntry, ...] = ()
    recommend: tuple[RecommendEntry, ...] = ()
