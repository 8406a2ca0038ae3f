"""The chart's objects: valid, consistent with each other, and with no more rights than asked for."""

import functools
import json
import re

import pytest
import typer
import yaml

import kube_headroom
from kube_headroom.cli.main import build_app
from kube_headroom.policy.policy import load_policy
from support.chart import CHART, Refused, container_of, helm, only, pod_of, render
from support.rule_files import REPOSITORY, run

pytestmark = pytest.mark.programs

CA = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
ON = {"enabled": True}
COPIED_LABELS = {"jobLabel": "tier", "targetLabels": ["team"]}
OPENSHIFT = "--api-versions=config.openshift.io/v1"
VARIANTS = {
    "default": {},
    "stack": yaml.safe_load((CHART / "values-kube-prometheus-stack.yaml").read_text()),
    "proxy": {"kubelet": {"access": "proxy"}, "replicas": 2, "existingPolicyConfigMap": "mine"},
    "skip-verify": {"kubelet": {"skipVerify": True}, "networkPolicy": ON},
    "minimal": {
        "kubelet": {"access": "off"},
        "collectors": {"tuned": False, "deletions": False, "events": False},
        "history": {"enabled": False},
    },
    "everything": {
        "shards": 3,
        "profile": "nova",
        "poolLabel": "team.example/pool",
        "kubelet": {"ca": CA, "intervalSeconds": 15},
        "collectors": {"owners": True},
        "tls": {"secretName": "server", "clientCASecretName": "clients"},
        "serviceMonitor": {**ON, "clientSecretName": "prometheus", "sampleLimit": 2_000_000} | COPIED_LABELS,
        "prometheusRule": ON,
        "dashboards": {**ON, "namespace": "grafana", "annotations": {"grafana_folder": "Nodes"}},
        "scrapeAnnotations": True,
        "networkPolicy": {**ON, "from": [{"podSelector": {}}], "egress": [{"ports": [{"port": 10250}]}]},
        "podDisruptionBudget": ON,
        "service": {"port": 80, "ipDualStack": ON, "labels": {"tier": "1"}},
        "ingress": {**ON, "ingressClassName": "nginx", "hosts": ["a.example"], "tls": [{"secretName": "a"}]},
        "global": {"imagePullSecrets": ["shared", {"name": "also"}]},
        "revisionHistoryLimit": 0,
        "extraVolumes": [{"name": "scratch", "emptyDir": {}}],
        "extraVolumeMounts": [{"name": "scratch", "mountPath": "/scratch"}],
        "extraManifests": [
            {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "{{ .Release.Name }}"}},
            "apiVersion: v1\nkind: LimitRange\nmetadata: {name: text}",
        ],
        "namespaceOverride": "other",
        "commonLabels": {"team": "1"},
        "podLabels": {"tier": "true", "app.kubernetes.io/name": "must-not-break-the-selector"},
        "podAnnotations": {"note": "a: b"},
        "priorityClassName": "system-cluster-critical",
        "imagePullSecrets": [{"name": "pull"}],
        "tolerations": [{"operator": "Exists"}],
        "extraEnv": [{"name": "KUBERNETES_SERVICE_PORT", "value": "6443"}],
    },
}
each_variant = pytest.mark.parametrize("variant", VARIANTS)


@functools.cache
def rendered(variant):
    return render(VARIANTS[variant])


def rights(objects):
    """(account, verb, resource) for all that the bindings grant."""
    roles = {(each["kind"], each["metadata"]["name"]): each["rules"] for each in objects if "rules" in each}
    return {
        (subject["name"], verb, ":".join([resource, *rule.get("resourceNames", [])]))
        for binding in objects
        for subject in binding.get("subjects", [])
        for rule in roles[binding["roleRef"]["kind"], binding["roleRef"]["name"]]
        for verb in rule["verbs"]
        for resource in rule["resources"]
    }


def policy_of(objects):
    return next(each["data"]["policy.yaml"] for each in objects if "policy.yaml" in each.get("data", {}))


def watching(*resources):
    return {("kube-headroom", verb, resource) for verb in ("list", "watch") for resource in resources}


@each_variant
def test_lint_passes(variant):
    assert "0 chart(s) failed" in helm("lint", "--strict", CHART, values=VARIANTS[variant])


@pytest.mark.parametrize("version", ["1.30", "1.31", "1.32", "1.33", "1.34"])
def test_objects_are_valid_for_kubernetes(version):
    import kubernetes_validate  # `make test` collects this file without installing it

    objects = [
        each for values in VARIANTS.values() for each in render(values, OPENSHIFT, f"--kube-version={version}.0")
    ]
    built_in = {json.dumps(each) for each in objects if each["apiVersion"] != "monitoring.coreos.com/v1"}
    assert len(built_in) > len(VARIANTS)
    for text in built_in:
        kubernetes_validate.validate(json.loads(text), version, strict=True)


def test_default_needs_no_custom_resources():
    assert {each["apiVersion"] for each in rendered("default")} == {"v1", "apps/v1", "rbac.authorization.k8s.io/v1"}


DIRECT = {
    ("kube-headroom", "create", "serviceaccounts/token:kube-headroom-kubelet"),
    ("kube-headroom-kubelet", "get", "nodes/stats"),
    ("kube-headroom-kubelet", "get", "nodes/configz"),
}
TUNED = watching("tuneds", "profiles", "machineconfigpools")
EVENTS = watching("events")
OWNERS = watching("deployments", "replicasets", "statefulsets", "daemonsets", "jobs", "cronjobs")


def saving(shards):
    names = ":".join(f"kube-headroom-history-{shard}" for shard in range(shards))
    return {("kube-headroom", verb, f"configmaps:{names}") for verb in ("get", "patch")}


@pytest.mark.parametrize(
    ("variant", "beyond_nodes_and_pods"),
    [
        ("minimal", set()),
        ("default", DIRECT | TUNED | EVENTS | saving(1)),
        ("proxy", {("kube-headroom", "get", "nodes/proxy")} | TUNED | EVENTS | saving(1)),
        ("everything", DIRECT | TUNED | OWNERS | EVENTS | saving(3)),
    ],
)
def test_rights_are_exactly_those_needed(variant, beyond_nodes_and_pods):
    assert rights(rendered(variant)) == watching("nodes", "pods") | beyond_nodes_and_pods


def test_on_openshift_the_exporter_may_get_the_kubelets_ca_and_nothing_more():
    objects = render({}, OPENSHIFT)
    assert rights(objects) - rights(rendered("default")) == {("kube-headroom", "get", "configmaps:kubelet-serving-ca")}
    role, binding = (each for each in objects if each not in rendered("default"))
    assert (role["kind"], binding["kind"]) == ("Role", "RoleBinding")
    assert role["metadata"]["namespace"] == binding["metadata"]["namespace"] == "openshift-config-managed"
    assert binding["subjects"][0]["namespace"] == "monitoring"


@pytest.mark.parametrize("variant", ["proxy", "skip-verify", "minimal"])
def test_on_openshift_the_ca_is_not_granted_where_nothing_is_verified_with_it(variant):
    assert render(VARIANTS[variant], OPENSHIFT) == rendered(variant)


def test_accounts_and_rights_can_be_your_own():
    objects = render({"rbac": {"create": False}, "serviceAccount": {"create": False, "name": "mine"}})
    assert {each["kind"] for each in objects} == {"ConfigMap", "Service", "Deployment", "Pod"}
    assert pod_of(objects)["spec"]["serviceAccountName"] == "mine"
    assert "--kubelet-service-account=monitoring/mine-kubelet" in container_of(objects)["args"]


def test_pod_is_restricted_fixes_no_user_and_is_evicted_late():
    container = container_of(rendered("default"))
    assert pod_of(rendered("default"))["spec"]["securityContext"] | container["securityContext"] == {
        "runAsNonRoot": True,
        "seccompProfile": {"type": "RuntimeDefault"},
        "allowPrivilegeEscalation": False,
        "readOnlyRootFilesystem": True,
        "capabilities": {"drop": ["ALL"]},
    }
    assert container["resources"]["requests"]["memory"] == container["resources"]["limits"]["memory"]
    assert re.search(r"^USER [1-9]\d*:", (REPOSITORY / "Dockerfile").read_text(), re.M)


@each_variant
def test_the_program_accepts_the_arguments(variant):
    commands = typer.main.get_command(build_app("kube-headroom")).commands
    for container in (container_of(rendered(variant)), *only(rendered(variant), "Pod")["spec"]["containers"]):
        name, *arguments = container["args"]
        assert commands[name].make_context(name, arguments).params


def test_the_tests_pod_is_as_restricted_as_the_exporter_may_reach_it_and_is_not_taken_for_it():
    objects = rendered("everything")
    test, exporter = only(objects, "Pod"), pod_of(objects)
    for field in ("serviceAccountName", "securityContext", "imagePullSecrets", "tolerations"):
        assert test["spec"][field] == exporter["spec"][field]
    labels = test["metadata"]["labels"].items()
    assert not only(objects, "Service")["spec"]["selector"].items() <= labels
    *_, peer = only(objects, "NetworkPolicy")["spec"]["ingress"][0]["from"]
    assert peer["podSelector"]["matchLabels"].items() <= labels
    assert "--scheme=https" in test["spec"]["containers"][0]["args"]


@pytest.mark.parametrize(
    ("variant", "expected"),
    [
        ("default", ["--kubelet-access=direct", "--tuned", "--deletions", "--no-owners"]),
        ("default", ["--state-configmap=monitoring/kube-headroom-history"]),
        ("proxy", ["--kubelet-access=proxy"]),
        ("skip-verify", ["--kubelet-skip-verify"]),
        ("minimal", ["--kubelet-access=off", "--no-tuned", "--no-deletions"]),
        ("everything", ["--owners", "--interval=15", "--profile=nova", "--pool-label=team.example/pool"]),
        ("everything", ["--kubelet-service-account=other/kube-headroom-kubelet"]),
    ],
)
def test_values_become_flags(variant, expected):
    arguments = container_of(rendered(variant))["args"]
    assert set(expected) <= set(arguments)
    assert ("--kubelet-skip-verify" in arguments) == (variant == "skip-verify")


def test_every_path_in_the_arguments_is_mounted():
    container = container_of(rendered("everything"))
    volumes = {volume["name"] for volume in pod_of(rendered("everything"))["spec"]["volumes"]}
    folders = {re.sub(r"/\w+\.\w+$", "", path) for path in re.findall(r"=(/\S+)", " ".join(container["args"]))}
    assert len(folders) == 4
    assert folders | {"/scratch"} == {
        mount["mountPath"] for mount in container["volumeMounts"] if mount["name"] in volumes
    }


def test_selectors_find_the_pod_and_the_service():
    objects = rendered("everything")
    service = only(objects, "Service")
    for selector in (
        service["spec"]["selector"],
        only(objects, "StatefulSet")["spec"]["selector"]["matchLabels"],
        only(objects, "PodDisruptionBudget")["spec"]["selector"]["matchLabels"],
        only(objects, "NetworkPolicy")["spec"]["podSelector"]["matchLabels"],
    ):
        assert selector and selector.items() <= pod_of(objects)["metadata"]["labels"].items()
    monitor = only(objects, "ServiceMonitor")["spec"]
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert monitor["namespaceSelector"]["matchNames"] == [service["metadata"]["namespace"]]
    assert monitor["sampleLimit"] == 2_000_000


def test_shards_learn_their_number_from_the_pod_name():
    objects = rendered("everything")
    container = container_of(objects)
    assert only(objects, "StatefulSet")["spec"]["replicas"] == 3
    assert {"--shards=3", "--shard=$(POD_NAME)"} <= set(container["args"])
    assert container["env"] == [
        {"name": "POD_NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
        *VARIANTS["everything"]["extraEnv"],
    ]


def test_tls_reaches_the_probes_the_annotations_and_the_monitor():
    objects = rendered("everything")
    probes = [value for field, value in container_of(objects).items() if field.endswith("Probe")]
    assert [probe["httpGet"]["scheme"] for probe in probes] == ["HTTPS"] * 3
    assert pod_of(objects)["metadata"]["annotations"]["prometheus.io/scheme"] == "https"
    assert only(objects, "ServiceMonitor")["spec"]["endpoints"] == [
        {
            "port": "metrics",
            "scheme": "https",
            "honorLabels": True,
            "interval": "30s",
            "scrapeTimeout": "10s",
            "tlsConfig": {
                "serverName": "kube-headroom.other.svc",
                "ca": {"secret": {"name": "server", "key": "ca.crt"}},
                "cert": {"secret": {"name": "prometheus", "key": "tls.crt"}},
                "keySecret": {"name": "prometheus", "key": "tls.key"},
            },
        }
    ]


@pytest.mark.parametrize("encode", [dict, yaml.safe_dump], ids=["map", "text"])
def test_policy_arrives_whole_and_restarts_nothing(encode):
    policy = {"profile": [{"name": "{{ .batch }}", "kubeReserved": {"cpu": 0.5, "memory": 2147483648}}]}
    objects = render({"policy": encode(policy)})
    assert repr(yaml.safe_load(policy_of(objects))) == repr(yaml.safe_load(yaml.safe_dump(policy)))
    assert pod_of(objects) == pod_of(rendered("default"))


def test_the_exporter_loads_the_default_policy(tmp_path):
    (tmp_path / "policy.yaml").write_text(policy_of(rendered("default")))
    assert load_policy([tmp_path])


def test_what_platform_teams_add_arrives():
    objects = rendered("everything")
    service, (rule,) = only(objects, "Service"), only(objects, "Ingress")["spec"]["rules"]
    assert pod_of(objects)["spec"]["imagePullSecrets"] == [{"name": name} for name in ("shared", "also", "pull")]
    assert only(objects, "StatefulSet")["spec"]["revisionHistoryLimit"] == 0
    assert COPIED_LABELS.items() <= only(objects, "ServiceMonitor")["spec"].items()
    assert {"tier", "team"} <= service["metadata"]["labels"].keys()
    assert rule["http"]["paths"][0]["backend"]["service"] == {"name": "kube-headroom", "port": {"name": "metrics"}}
    assert [only(objects, kind)["metadata"]["name"] for kind in ("Secret", "LimitRange")] == ["kube-headroom", "text"]


@pytest.mark.parametrize(
    ("values", "image"),
    [
        ({}, f"kube-headroom:{kube_headroom.__version__}"),
        (
            {"image": {"registry": "a.example", "tag": "1", "sha": "0" * 64}},
            f"a.example/kube-headroom:1@sha256:{0:064}",
        ),
        (
            {"image": {"registry": "a.example", "tag": "1"}, "global": {"imageRegistry": "b.example"}},
            "b.example/kube-headroom:1",
        ),
    ],
)
def test_image(values, image):
    assert container_of(render(values))["image"] == image


def test_the_longest_release_name_leaves_room_for_a_statefulset():
    assert len(only(render({"shards": 2}, release="r" * 53), "StatefulSet")["metadata"]["name"]) == 52


def test_stack_values_carry_its_labels():
    for kind in ("ServiceMonitor", "PrometheusRule"):
        assert only(rendered("stack"), kind)["metadata"]["labels"]["release"] == "kube-prometheus-stack"


def test_dashboards_are_those_of_the_repository():
    maps = [each for each in rendered("stack") if each["metadata"]["labels"].get("grafana_dashboard") == "1"]
    shipped = {name: text for each in maps for name, text in each["data"].items()}
    assert shipped
    assert shipped == {f"kube-headroom-{path.name}": path.read_text() for path in REPOSITORY.glob("grafana/*.json")}


def test_packaged_chart_renders_the_same(tmp_path):
    run("helm", "package", CHART, "--destination", tmp_path)
    (archive,) = tmp_path.glob("*.tgz")
    assert render(VARIANTS["everything"], chart=archive) == rendered("everything")
    assert not re.search(r"\.pyc?$|rules/tests/", run("tar", "tf", archive), re.M)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"replica": 2}, "replica"),
        ({"shards": 0}, "shards"),
        ({"ingress": ON}, "needs ingress.hosts"),
        ({"kubelet": {"access": "ssh"}}, "access"),
        ({"kubelet": {"ca": "/path/to/ca.pem"}}, "kubelet.ca"),
        ({"shards": 2, "replicas": 2}, "cannot both"),
        ({"kubelet": {"ca": CA, "skipVerify": True}}, "set only one"),
        ({"kubelet": {"access": "proxy", "skipVerify": True}}, "need kubelet.access=direct"),
        ({"policy": {"profile": []}, "existingPolicyConfigMap": "mine"}, "set only one"),
        ({"tls": {"clientCASecretName": "clients"}}, "needs tls.secretName"),
        ({"serviceMonitor": {**ON, "clientSecretName": "prometheus"}}, "needs tls.secretName"),
        ({"tls": VARIANTS["everything"]["tls"], "serviceMonitor": ON}, "lock Prometheus out"),
    ],
)
def test_bad_values_are_refused_by_name(values, message):
    with pytest.raises(Refused, match=message):
        render(values)
