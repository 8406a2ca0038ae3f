"""Rule selection, by the semantics of profilecalculator.go in openshift/cluster-node-tuning-operator."""

import msgspec
import pytest

from kube_headroom.facts.pod import Pod
from kube_headroom.facts.tuning.recommend import Choice, Match, Rule, Subject, applies, choose, in_order, pod_label_keys
from support.nodes import make_node

NODE = make_node(labels={"zone": "a", "empty": ""})
PODS = [
    Pod(uid=key, namespace="n", name=key, node="node", demand=None, finished=True, labels=((key, "1"),))
    for key in ("db", "cache")
]


def rule(match, **more):
    return Rule(profile="p", match=msgspec.convert(match, tuple[Match, ...] | None), **more)


@pytest.mark.parametrize(
    ("match", "with_pods", "without"),
    [
        (None, True, True),
        ([], True, True),
        ([{"label": "zone"}], True, True),
        ([{"label": "zone", "value": ""}], False, False),
        ([{"label": "empty", "value": ""}], True, True),
        ([{"label": "absent", "value": ""}], False, False),
        ([{"label": "absent"}, {"label": "zone", "value": "a"}], True, True),
        ([{"label": "zone", "match": [{"label": "absent"}]}], False, False),
        ([{"label": "zone", "match": []}], True, True),
        ([{"label": "zone", "match": [{"value": "no label"}]}], True, True),
        ([{"label": "db"}], False, False),
        ([{"label": "db", "type": "pod", "match": [{"label": "cache", "type": "pod"}]}], True, None),
        ([{"label": "db", "type": "pod", "value": "2"}], False, None),
        ([{"label": "db", "type": "pod"}, {"label": "zone"}], True, True),
        ([{"label": "db", "type": "pod", "match": [{"label": "absent"}]}], False, False),
        ([{"label": "zone", "unless": [{"label": "db", "type": "pod"}]}], False, None),
    ],
)
def test_match(match, with_pods, without):
    assert applies(rule(match), Subject(NODE, iter(PODS))) is with_pods
    assert applies(rule(match), Subject(NODE)) is without


@pytest.mark.parametrize(
    ("match", "selected", "expected"),
    [(None, False, False), (None, None, None), ([], False, True), ([{"label": "absent"}], True, True)],
)
def test_machine_config_labels_count_even_when_empty(match, selected, expected):
    subject = Subject(NODE, pools_select=lambda labels: selected)
    assert applies(rule(match, machine_config_labels={}), subject) is expected


def test_order_is_stable_and_no_priority_comes_last():
    rules = [Rule(profile=name, priority=number) for name, number in zip("abcd", (None, 20, 0, 20), strict=True)]
    assert [each.profile for each in in_order(rules)] == ["c", "b", "d", "a"]


def test_an_unknown_rule_matters_only_ahead_of_the_winner():
    by_pod, always = rule([{"label": "zone", "match": [{"label": "db", "type": "pod"}]}]), rule(None)
    assert choose([by_pod, always], Subject(NODE)) == Choice(by_pod, certain=False)
    assert choose([always, by_pod], Subject(NODE)) == Choice(always)
    assert pod_label_keys([by_pod, always]) == {"db"}
