"""The optional collectors against the real API server and garbage collector."""

import pytest

from kube_headroom.demo import openshift
from kube_headroom.facts.tuning.tuned import NAMESPACE
from lab.driver import definition, eventually, rule
from support.program import PROGRAM

pytestmark = pytest.mark.lab

NODE = "collected"
ELASTICSEARCH = "tuned.openshift.io/elasticsearch"
CONTAINERS = [{"name": "main", "image": "none", "resources": {"requests": {"cpu": "250m"}}}]


DEFINITIONS = [
    definition("Tuned", "tuned.openshift.io", "Namespaced"),
    definition("Profile", "tuned.openshift.io", "Namespaced"),
    definition("MachineConfigPool", "machineconfiguration.openshift.io", "Cluster"),
]
DEFINITION_NAMES = [f"crd/{each['metadata']['name']}" for each in DEFINITIONS]


@pytest.fixture
def bare_node(lab):
    labels = {"kubernetes.io/os": "linux", f"{openshift.ROLE}worker": "", f"{openshift.ROLE}infra": ""}
    lab.add_bare_node(NODE, labels)
    yield
    for pod in pods_of_deployment(lab):
        release(lab, pod)
    made = ("deployment/held", "pod/search", f"node/{NODE}", *DEFINITION_NAMES)
    lab.kubectl("delete", *made, "--force", "--ignore-not-found")


def pods_of_deployment(lab):
    return [each["metadata"]["name"] for each in lab.get("pods", "--selector=app=held")["items"]]


def release(lab, pod):
    lab.kubectl("patch", "pod", pod, "--type=merge", '--patch={"metadata":{"finalizers":null}}')


def deploy_held_pod(lab):
    # With no grace period the pod goes with its finalizer, and needs no kubelet.
    template = {
        "metadata": {"labels": {"app": "held"}, "finalizers": ["example.com/hold"]},
        "spec": {"nodeName": NODE, "terminationGracePeriodSeconds": 0, "containers": CONTAINERS},
    }
    spec = {"selector": {"matchLabels": {"app": "held"}}, "template": template}
    lab.apply({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "held"}, "spec": spec})
    # The garbage collector shares the controllers' caches, and lets an owner go whose pod it has not seen yet.
    eventually(lambda: lab.get("deployment/held")["status"].get("replicas"))
    [pod] = pods_of_deployment(lab)
    return pod


def test_a_changed_tuned_or_pod_label_changes_the_expected_profile(lab, serve, bare_node):
    rights = (
        rule("tuneds profiles", group="tuned.openshift.io"),
        rule("machineconfigpools", group="machineconfiguration.openshift.io"),
        rule("nodes pods"),
    )
    spec = {"nodeName": NODE, "containers": CONTAINERS}
    lab.apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "search"}, "spec": spec})
    exporter = serve("--kubeconfig", lab.account("tuning", *rights), "--kubelet-access", "off")
    exporter.until(lambda series: series.value("collector_error_info", collector="tuned", reason="not_found"))

    def until_expected(profile):
        return exporter.until(lambda series: series.value("tuned_profile_info", node=NODE, expected=profile))

    lab.apply(*DEFINITIONS, {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}})
    on_infra = [{"label": ELASTICSEARCH, "type": "pod", "match": [{"label": f"{openshift.ROLE}infra"}]}]
    lab.apply(
        openshift.default_tuned(),
        openshift.tuned_object("search", {"profile": "search", "priority": 10, "match": on_infra}),
        openshift.profile_object(NODE, "openshift-control-plane"),
        openshift.machine_config_pool("worker"),
    )
    until_expected("openshift-control-plane")

    lab.kubectl("label", "pod/search", f"{ELASTICSEARCH}=")
    until_expected("search")
    exporter.until(lambda series: series.value("finding", node=NODE, check="tuned_wrong_profile"))

    by_pool = {"profile": "pooled", "priority": 10, "machineConfigLabels": {openshift.MACHINE_CONFIG_ROLE: "worker"}}
    lab.apply(openshift.tuned_object("search", by_pool))
    until_expected("pooled")

    lab.kubectl("delete", "tuned/search", f"--namespace={NAMESPACE}")
    assert until_expected("openshift-control-plane").select("finding", node=NODE, check="tuned_wrong_profile") == []


def test_a_foreground_deletion_names_its_pod_and_a_background_one_names_no_owner(lab, serve, bare_node):
    rights = (
        rule("deployments replicasets statefulsets daemonsets", group="apps"),
        rule("jobs cronjobs", group="batch"),
        rule("nodes pods"),
    )
    flags = ("--kubeconfig", lab.account("owners", *rights), "--kubelet-access", "off", "--owners")
    exporter = serve(*flags)
    deployment = {"kind": "Deployment", "namespace": "default", "name": "held"}

    def no_owner(series):
        return series.value("stuck_owners") == 0

    pod = deploy_held_pod(lab)
    lab.kubectl("delete", "deployment/held", "--cascade=foreground", "--wait=false")
    series = exporter.until(lambda series: series.select("owner_blocker_info", blocker_kind="Pod", **deployment))
    assert series.labels("owner_blocker_info", "blocker_name", **deployment) == {pod}
    assert series.labels("owner_deletion_age_seconds", "finalizer", **deployment) == {"foregroundDeletion"}
    words = " ".join(lab.run(*PROGRAM, "check", *flags, check=False).stdout.split())
    assert words.index("Deployment default/held") < words.index(f"waits for Pod default/{pod} on {NODE}")

    release(lab, pod)
    exporter.until(lambda series: no_owner(series) and not series.value("overdue_pods", node=NODE))

    deploy_held_pod(lab)
    lab.kubectl("delete", "deployment/held", "--cascade=background")
    # Long enough past the deadline for the owner series to have been rendered again.
    series = exporter.until(
        lambda series: no_owner(series) and (series.value("overdue_pod_age_seconds", node=NODE) or 0) > 8,
        always=lambda series: not series.select("owner_deletion_age_seconds"),
    )
    assert series.value("overdue_pod_requests", node=NODE, resource="cpu") == 0.25
