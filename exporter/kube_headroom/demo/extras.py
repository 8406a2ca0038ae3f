"""The demo's OpenShift nodes and stuck deletions."""

from dataclasses import replace

from kube_headroom.demo import openshift
from kube_headroom.demo.cluster import SimulatedCluster
from kube_headroom.demo.machines import OPENSHIFT
from kube_headroom.demo.objects import pod_object
from kube_headroom.demo.workloads import deleted, finished, owned_by, workload_object
from kube_headroom.facts.owner import FOREGROUND
from kube_headroom.units.resources import MI

STOCK_NODE = "openshift-worker"
STUCK_SECONDS = 45 * 60
PODS_PER_NODE = 12


def add_extras(cluster: SimulatedCluster) -> None:
    _add_openshift_nodes(cluster)
    _add_stuck_deployment(cluster, STOCK_NODE)
    for day in ("monday", "tuesday", "wednesday"):
        cluster.add_pod(finished(pod_object(f"nightly-export-{day}", STOCK_NODE, containers=1)))


def _add_openshift_nodes(cluster: SimulatedCluster) -> None:
    """A stock worker, and two nodes of a custom pool, one of which has not taken up the pool's profile."""
    database = replace(OPENSHIFT, labels=OPENSHIFT.labels | {f"{openshift.ROLE}database": ""})
    entry = {"profile": "database", "priority": 20, "machineConfigLabels": {openshift.MACHINE_CONFIG_ROLE: "database"}}
    cluster.put("tuneds", openshift.default_tuned())
    cluster.put("tuneds", openshift.tuned_object("database", entry, defines=["database"]))
    cluster.put("tuneds", openshift.tuned_object("provider-aws", defines=["provider-aws"]))
    for role in ("master", "worker", "database"):
        cluster.put("machineconfigpools", openshift.machine_config_pool(role))
    for name, machine, chosen, active in (
        (STOCK_NODE, OPENSHIFT, "openshift-node", "openshift-node"),
        ("openshift-database", database, "database", "database"),
        ("openshift-mistuned", database, "database", "openshift-node"),
    ):
        cluster.add_node(name, machine, pods=PODS_PER_NODE)
        cluster.put("profiles", openshift.profile_object(name, chosen, active=active))


def _add_stuck_deployment(cluster: SimulatedCluster, node: str) -> None:
    deployment = deleted(workload_object("Deployment", "checkout", "shop"), STUCK_SECONDS, FOREGROUND)
    replica_set = deleted(workload_object("ReplicaSet", "checkout-7d9c5", "shop"), STUCK_SECONDS, FOREGROUND)
    pod = pod_object("checkout-7d9c5-x2k4q", node, namespace="shop", memory="256Mi")
    cluster.put("deployments", deployment)
    cluster.put("replicasets", owned_by(deployment, replica_set))
    cluster.add_pod(deleted(owned_by(replica_set, pod), STUCK_SECONDS - 30, "example.com/backup"), working_set=300 * MI)
