"""What a profile gives for a machine that does not exist yet."""

from msgspec import Struct

from kube_headroom.assessment.reserve.expectation import Variant
from kube_headroom.facts.node import Node
from kube_headroom.kubelet.allocatable import held_back
from kube_headroom.policy.inputs import Reading, exactly, instance_type
from kube_headroom.policy.profile import Profile
from kube_headroom.units.resources import CPU, GI, MEMORY, MI, PODS, RESERVABLE, STORAGE

DEFAULT_PODS = 110

_REPORTED_SHARE = 0.975  # of a machine's memory, as Linux typically reports it


class MachineSpec(Struct, frozen=True, kw_only=True):
    millicores: int
    memory: int
    disk: int | None = None
    pods: int | None = None
    instance_type: str = ""
    version: str
    os_image: str = ""
    labels: dict[str, str] = {}

    @property
    def memory_is_nominal(self) -> bool:
        """Machines are sold in round sizes. Any other figure was copied from a Node."""
        return self.memory % MI == 0 or self.memory % 10**6 == 0


class Calculation(Struct, frozen=True):
    node: Node
    variant: Variant
    parts: dict[str, dict[str, int]]  # what is held back, by resource and component, where known
    assumed_pod_limit: bool

    def held(self, resource: str) -> int:
        return min(sum(self.parts[resource].values()), self.node.capacity[resource])

    def allocatable(self, resource: str) -> int:
        return self.node.capacity[resource] - self.held(resource)


def calculate(profile: Profile, spec: MachineSpec) -> list[Calculation]:
    """One for each variant that holds back something else than those before it."""
    known_type = instance_type(spec.instance_type) if "eniPods" in profile.inputs else None
    pods = spec.pods or (known_type.pods if known_type else DEFAULT_PODS)
    node = Node(
        name="calculated",
        labels=spec.labels | ({"node.kubernetes.io/instance-type": spec.instance_type} if spec.instance_type else {}),
        capacity={CPU: spec.millicores, MEMORY: spec.memory, PODS: pods} | ({STORAGE: spec.disk} if spec.disk else {}),
        kubelet_version=spec.version,
        os_image=spec.os_image,
    )
    found: list[Calculation] = []
    for variant in profile.variants(node, _given(spec, pods)):
        known = [resource for resource in RESERVABLE if resource in node.capacity and resource not in variant.unknown]
        parts = {resource: held_back(node, variant.settings, resource) or {} for resource in known}
        if not variant.pins_cpus and all(parts != each.parts for each in found):
            found.append(Calculation(node, variant, parts, "eniPods" in profile.inputs and not spec.instance_type))
    return found


def _given(spec: MachineSpec, pods: int) -> dict[str, Reading]:
    """What a real Node only hints at is known here."""
    given: dict[str, Reading] = {}
    if spec.memory_is_nominal:
        given |= dict.fromkeys(("nominalMemory", "gceMemory", "azureMemory"), exactly(spec.memory))
        given["wholeMemory"] = exactly(int(spec.memory * _REPORTED_SHARE) // GI * GI, "as such a node would report it")
    if spec.disk:
        given["gceBootDisk"] = exactly(spec.disk)
    if not spec.instance_type:
        given["eniPods"] = exactly(pods, "assumed")
    return given
