"""An OpenShift worker with Tuned objects. Conditions are as the daemon writes them in pkg/tuned/status.go."""

from kube_headroom.demo.machines import OPENSHIFT
from kube_headroom.demo.objects import node_object
from kube_headroom.demo.openshift import (
    MACHINE_CONFIG_ROLE,
    ROLE,
    default_tuned,
    machine_config_pool,
    profile_object,
    tuned_object,
)
from support.saved_objects import check_objects

WORKERS = [{"label": f"{ROLE}worker"}]
BY_POOL = {"machineConfigLabels": {MACHINE_CONFIG_ROLE: "worker"}}
DEFERRED = {"applied": ("False", "Deferred"), "degraded": ("True", "TunedDeferredUpdate")}
UNKNOWN = {"applied": ("Unknown", ""), "degraded": ("Unknown", "")}


def entry(name, priority, **conditions):
    return tuned_object(name, {"profile": name, "priority": priority, **conditions})


def check(*objects, state=None):
    default = default_tuned()
    default["spec"] |= {"managementState": state} if state else {}
    return check_objects(node_object("n", OPENSHIFT, ""), default, machine_config_pool("worker"), *objects)


def raised(checked):
    return {each.check.removeprefix("tuned_"): each.severity for each in checked.found("tuned")}


def raised_by(chosen, status):
    """The findings where the rules select `fast`, and the node's Profile names `chosen` and has this status."""
    return raised(check(entry("fast", 20, match=WORKERS), profile_object("n", chosen, **status)))
