"""The objects of OpenShift's Node Tuning Operator."""

from collections.abc import Iterable

from kube_headroom.demo.objects import Object, timestamp
from kube_headroom.facts.tuning.tuned import NAMESPACE

ROLE = "node-role.kubernetes.io/"
MACHINE_CONFIG_ROLE = "machineconfiguration.openshift.io/role"


def tuned_object(name: str, *recommend: Object, defines: Iterable[str] = ()) -> Object:
    profiles = [{"name": each, "data": "[main]\nsummary=simulated-profile-text\n"} for each in defines]
    return _tuning_object("Tuned", name, {"profile": profiles, "recommend": list(recommend)})


def default_tuned() -> Object:
    """The entries that the operator installs."""
    roles = [{"label": f"{ROLE}control-plane"}, {"label": f"{ROLE}infra"}]
    return tuned_object(
        "default",
        {"profile": "openshift-control-plane", "priority": 30, "match": roles},
        {"profile": "openshift-node", "priority": 40},
        defines=["openshift"],
    )


def profile_object(
    node: str,
    chosen: str,
    *,
    active: str | None = None,
    applied: tuple[str, str] = ("True", "AsExpected"),
    degraded: tuple[str, str] = ("False", "AsExpected"),
) -> Object:
    """A condition is its status and its reason."""
    conditions = [
        {"type": kind, "status": status, "reason": reason, "lastTransitionTime": timestamp(ago=3600)}
        for kind, (status, reason) in (("Applied", applied), ("Degraded", degraded))
    ]
    status = {"tunedProfile": chosen if active is None else active, "conditions": conditions}
    return _tuning_object("Profile", node, {"config": {"tunedProfile": chosen}}) | {"status": status}


def machine_config_pool(role: str) -> Object:
    """A custom pool takes the workers' MachineConfigs as well as its own."""
    roles = [role] if role in ("master", "worker") else ["worker", role]
    return {
        "apiVersion": "machineconfiguration.openshift.io/v1",
        "kind": "MachineConfigPool",
        "metadata": {"name": role},
        "spec": {
            "nodeSelector": {"matchLabels": {f"{ROLE}{role}": ""}},
            "machineConfigSelector": {
                "matchExpressions": [{"key": MACHINE_CONFIG_ROLE, "operator": "In", "values": roles}]
            },
        },
    }


def _tuning_object(kind: str, name: str, spec: Object) -> Object:
    metadata = {"name": name, "namespace": NAMESPACE}
    return {"apiVersion": "tuned.openshift.io/v1", "kind": kind, "metadata": metadata, "spec": spec}
