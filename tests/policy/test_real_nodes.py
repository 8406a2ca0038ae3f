"""The built-in profiles against nodes that exist."""

from pathlib import Path

import pytest
import yaml
from msgspec import structs

from kube_headroom.policy.policy import load_policy
from kube_headroom.units.resources import MI
from support.nodes import assess, drift, make_node, warnings

ROWS = yaml.safe_load(Path(__file__).with_name("real_nodes.yaml").read_text())
NO_DRIFT = {"cpu": 0, "memory": 0, "ephemeral-storage": 0}


def rows(expect):
    chosen = [row for row in ROWS if row["expect"] == expect]
    return pytest.mark.parametrize("row", chosen, ids=[f"{row['profile']}-{row['capacity'][1]}" for row in chosen])


def node_of(row):
    return make_node(**{key: value for key, value in row.items() if key not in ("profile", "expect", "source")})


def differing(node):
    match = assess(node).reserve.profile
    return match.comparison.drifted.keys() | match.between.keys()


@rows("stock")
def test_stock_node_has_no_drift_and_no_warning(row):
    result = assess(node_of(row))
    assert result.reserve.expectation.profile == row["profile"]
    assert drift(result) == NO_DRIFT
    assert not warnings(result)


@rows("stock")
@pytest.mark.parametrize(("resource", "taken"), [("cpu", 100), ("memory", 64 * MI), ("ephemeral-storage", 64 * MI)])
def test_taking_from_a_stock_node_shows(row, resource, taken):
    node = node_of(row)
    poorer = structs.replace(node, allocatable=node.allocatable | {resource: node.allocatable[resource] - taken})
    assert differing(poorer) == {resource}


@rows("stock")
def test_steps_add_up_to_the_reserve(row):
    variant = assess(node_of(row)).reserve.profile.variant
    for resource in NO_DRIFT:
        steps = [step for step in variant.steps(resource) if step.amount is not None]
        reserved = variant.settings.kube_reserved.get(resource, 0) + variant.settings.system_reserved.get(resource, 0)
        assert sum(step.amount for step in steps if not step.depth) == reserved
        for index, step in enumerate(steps):
            end = next((n for n in range(index + 1, len(steps)) if steps[n].depth <= step.depth), len(steps))
            parts = [each.amount for each in steps[index:end] if each.depth == step.depth + 1]
            assert not parts or abs(sum(parts) - step.amount) <= len(parts)


@rows("performance-profile")
def test_node_with_a_performance_profile_has_no_drift(row):
    assert drift(assess(node_of(row))) == {"memory": 0, "ephemeral-storage": 0}


@rows("custom")
def test_customised_node_drifts(row):
    assert differing(node_of(row)) & {"cpu", "memory"}


@rows("no-profile")
def test_platform_without_a_formula_expects_nothing(row):
    result = assess(node_of(row))
    assert result.reserve.expectation.profile == row["profile"]
    assert "profile" not in result.reserve.bases
    assert set(result.reserve.profile.missing.values()) == {"no_formula" if row["profile"] else "no_profile"}
    assert not warnings(result)


MASTER = {"labels": {"node-role.kubernetes.io/master": ""}}


@pytest.mark.parametrize(
    ("profile", "traits", "capacity", "allocatable"),
    [
        (None, {"provider": "bizflycloud"}, ("2", "2041040Ki", "51558604Ki"), (1930, 1428688 * 1024, 47516409368)),
        ("nova", MASTER, ("4", "8146180Ki", "67097580Ki"), (2600, 4898052 * 1024, 60763387802)),
        ("nova", {}, ("8", "16402828Ki", "67097580Ki"), (7860, 13154700 * 1024, 60763387802)),
    ],
    ids=["bizfly worker", "nova master", "nova infra"],
)
def test_vendors_samples_come_out_to_the_byte(profile, traits, capacity, allocatable):
    result = assess(make_node(capacity, **traits), load_policy(profile=profile))
    assert tuple(result.reserve.bases["profile"].expected.values()) == allocatable
