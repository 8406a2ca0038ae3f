"""The chart's alerts in a real Alertmanager that is set up as kube-prometheus-stack sets it up."""

import pytest

from support.alertmanager import STACK, notification, outcome, shipped
from support.chart import Refused, only, render

pytestmark = pytest.mark.programs


# The first route is the one that the operator makes of an AlertmanagerConfig in the namespace `monitoring`.
ROUTES = [
    {"receiver": "team", "matchers": ['namespace = "monitoring"'], "continue": True},
    {"receiver": "null", "matchers": ['alertname = "Watchdog"']},
]
WITH_A_TEAM = STACK | {
    "route": STACK["route"] | {"receiver": "null", "routes": ROUTES},
    "receivers": [{"name": "null"}, {"name": "team"}],
}
RECEIVERS = {
    "pager": {"pagerdutyConfigs": [{"routingKey": {"name": "pagerduty", "key": "key"}}]},
    "chat": {"slackConfigs": [{"apiURL": {"name": "slack", "key": "url"}, "color": "blue"}]},
}


def test_every_page_and_ticket_reaches_an_alertmanagerconfig_and_none_mutes_another(tmp_path):
    groups = only(render({"prometheusRule": {"enabled": True}}), "PrometheusRule")["spec"]["groups"]
    rules = {rule["alert"]: rule["labels"] for group in groups for rule in group["rules"] if "alert" in rule}
    # These go to the team that owns the workload.
    for name in ("KubeHeadroomWorkloadLeaking", "KubeHeadroomWorkloadOOMKilled"):
        assert rules.pop(name)["namespace"] == "{{ $labels.workload_namespace }}"
    assert rules.pop("KubeHeadroomOwnerDeletionStuck")["namespace"] == "{{ $labels.namespace }}"
    # A severity that varied would let one node's page mute another node's ticket.
    assert {labels["severity"] for labels in rules.values()} == {"critical", "warning", "info"}
    ours = [{"alertname": name, "node": node, **labels} for name, labels in rules.items() for node in ("a", "b")]
    inhibitor = {"alertname": "InfoInhibitor", "namespace": "monitoring", "severity": "none"}
    no_namespace = {"alertname": "Other", "severity": "critical"}
    info = sum(labels["severity"] == "info" for labels in ours)

    *receivers, _, unmatched = outcome(WITH_A_TEAM, [*ours, inhibitor, no_namespace], info + 1, tmp_path)

    assert receivers == [set() if labels["severity"] == "info" else {"team"} for labels in ours]
    assert unmatched == {"null"}


def test_with_the_charts_routes_every_ticket_reaches_its_chat(tmp_path):
    """The operator adds a matcher for the object's namespace: namespaceEnforcer in its pkg/alertmanager/amcfg.go."""
    manifests = render({"prometheusRule": {"enabled": True}, "alertmanagerConfig": {"enabled": True, **RECEIVERS}})
    config, groups = only(manifests, "AlertmanagerConfig"), only(manifests, "PrometheusRule")["spec"]["groups"]
    route = in_alertmanagers_words(config["spec"]["route"])
    route["matchers"].append(f'namespace = "{config["metadata"]["namespace"]}"')
    alerts = [{"alertname": each["alert"], **each["labels"]} for g in groups for each in g["rules"] if "alert" in each]
    tickets = [each for each in alerts if each["severity"] == "warning"]
    inhibitor = {"alertname": "InfoInhibitor"}
    stack = STACK | {"route": {"receiver": "nobody", "routes": [route]}, "receivers": config["spec"]["receivers"]}
    muted = [inhibitor, {"alertname": "Other", "severity": "info"}]

    receivers = outcome(stack, [*tickets, *muted], 1, tmp_path)[: len(tickets)]

    assert "KubeHeadroomWorkloadOOMKilled" in {each["alertname"] for each in tickets}
    assert all(names in ({"chat"}, {"chat-once"}) for names in receivers)


def offered():
    return only(render({"alertmanagerConfig": {"enabled": True, **RECEIVERS}}), "AlertmanagerConfig")["spec"]


def in_alertmanagers_words(value):
    """Of a route or an inhibit rule, as the operator translates it."""
    if isinstance(value, list):
        return [in_alertmanagers_words(each) for each in value]
    if not isinstance(value, dict):
        return value
    if "matchType" in value:
        return '{name} {matchType} "{value}"'.format(**value)
    names = {"groupBy": "group_by", "groupWait": "group_wait", "groupInterval": "group_interval"}
    names |= {"repeatInterval": "repeat_interval", "sourceMatch": "source_matchers", "targetMatch": "target_matchers"}
    assert value.keys() <= {*names, "receiver", "matchers", "continue", "routes", "equal"}
    return {names.get(key, key): in_alertmanagers_words(each) for key, each in value.items()}


def test_the_alertmanagerconfig_has_the_shipped_routes_and_inhibitions():
    spec, plain = offered(), shipped()
    assert [in_alertmanagers_words(spec["route"])] == plain["route"]["routes"]
    assert in_alertmanagers_words(spec["inhibitRules"]) == plain["inhibit_rules"]
    assert {each["name"] for each in spec["receivers"]} == {each["name"] for each in plain["receivers"]}


def test_its_receivers_keep_their_own_fields_and_get_the_shipped_words(tmp_path):
    receivers = {each["name"]: each for each in offered()["receivers"]}
    (chat,), (once,) = (receivers[name]["slackConfigs"] for name in ("chat", "chat-once"))
    assert once == chat | {"sendResolved": False} != chat
    assert (chat["color"], chat["apiURL"]["name"]) == ("blue", "slack")
    assert receivers["pager"]["pagerdutyConfigs"][0]["description"] == chat["fallback"] == chat["title"]
    copied = notification(["a", "b"], ["c"], tmp_path, f"{chat['title']}\n{chat['text']}{chat['titleLink']}")
    assert copied == notification(["a", "b"], ["c"], tmp_path)


def test_an_alertmanagerconfig_that_would_send_pages_nowhere_is_refused():
    with pytest.raises(Refused, match="needs both pager and chat"):
        render({"alertmanagerConfig": {"enabled": True, "chat": RECEIVERS["chat"]}})
