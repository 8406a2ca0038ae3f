"""How commands find the chart's exporter, and the rights that they get for it."""

import pytest

from support.chart import container_of, only, render

pytestmark = pytest.mark.programs

READERS = [{"kind": "Group", "name": "on-call"}]


@pytest.mark.parametrize(
    ("values", "resource", "names"),
    [
        ({}, "services", ["http:kube-headroom:metrics"]),
        ({"tls": {"secretName": "own"}, "fullnameOverride": "x"}, "services", ["https:x:metrics"]),
        ({"shards": 2}, "pods", ["http:kube-headroom-0:9877", "http:kube-headroom-1:9877"]),
    ],
)
def test_one_binding_lists_each_shard_and_readers_may_reach_only_those(values, resource, names):
    objects = render(values | {"rbac": {"readers": READERS}})
    (marked,) = [each for each in objects if "kube-headroom/exporter" in each["metadata"].get("labels", ())]
    assert (marked["kind"], marked["subjects"][0]["namespace"]) == ("ClusterRoleBinding", "monitoring")
    assert marked["metadata"]["annotations"]["kube-headroom/exporter"].split() == [f"{resource}/{n}" for n in names]
    assert only(objects, "Service")["spec"]["ports"][0]["name"] == "metrics"
    assert container_of(objects)["ports"][0]["containerPort"] == 9877

    granted = {each["roleRef"]["name"] for each in objects if each.get("subjects") == READERS}
    rules = [rule for each in objects if each["metadata"]["name"] in granted for rule in each.get("rules", ())]
    assert rules == [
        {"apiGroups": ["rbac.authorization.k8s.io"], "resources": ["clusterrolebindings"], "verbs": ["list"]},
        {"apiGroups": [""], "resources": [f"{resource}/proxy"], "resourceNames": names, "verbs": ["get"]},
    ]
