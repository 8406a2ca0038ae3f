"""Metrics of the Node itself, and of what it holds back."""

from collections.abc import Iterator

from kube_headroom.assessment.reserve.budget import Reserve
from kube_headroom.metrics.metric import Metric, MetricGroup, Sample, by_resource, resource_label, single
from kube_headroom.units.resources import CPU, MEMORY


def _info(reserve: Reserve) -> Iterator[Sample]:
    node, expectation = reserve.node, reserve.expectation
    profile = "virtual" if expectation.platform.virtual else expectation.profile
    yield (profile, expectation.platform.pool, node.instance_type, node.kubelet_version, node.os_image), 1


def _expected(reserve: Reserve) -> Iterator[Sample]:
    for basis, comparison in reserve.bases.items():
        yield from by_resource(comparison.expected, basis)


def _drift(reserve: Reserve) -> Iterator[Sample]:
    for basis, comparison in reserve.bases.items():
        yield from by_resource(comparison.drift, basis)


def _expected_missing(reserve: Reserve) -> Iterator[Sample]:
    for resource, reason in reserve.profile.missing.items():
        yield (resource_label(resource), reason), 1


def _reserved(reserve: Reserve) -> Iterator[Sample]:
    for resource, budget in reserve.budgets.items():
        for component, size in budget.parts.items():
            yield from by_resource({resource: size}, component, budget.source or "")


def _for_system(reserve: Reserve) -> Iterator[Sample]:
    return by_resource({each: size for each in (CPU, MEMORY) if (size := reserve.for_system(each)) is not None})


IDENTITY = MetricGroup(
    title="The node",
    part=lambda assessment: assessment.reserve,
    metrics=(
        Metric(
            "headroom_node_info",
            "Always 1. The profile is empty if none applies.",
            ("profile", "pool", "instance_type", "kubelet_version", "os_image"),
            _info,
        ),
    ),
)

NODE = MetricGroup(
    title="The node",
    part=lambda assessment: assessment.node,
    needs_node_watch=True,
    metrics=(
        Metric(
            "headroom_node_ready", "1 while the Node's Ready condition is True.", (), lambda node: single(node.ready)
        ),
        Metric(
            "headroom_node_unschedulable",
            "1 while the node is cordoned.",
            (),
            lambda node: single(node.unschedulable),
        ),
        Metric(
            "headroom_node_created_timestamp_seconds",
            "When the Node object was created.",
            (),
            lambda node: single(node.created),
        ),
    ),
)

RESERVE = MetricGroup(
    title="Allocatable, drift and requests",
    part=lambda assessment: None if assessment.virtual else assessment.reserve,
    needs_node_watch=True,
    metrics=(
        Metric(
            "headroom_node_capacity",
            "The Node's capacity.",
            ("resource", "unit"),
            lambda reserve: by_resource(reserve.node.capacity),
        ),
        Metric(
            "headroom_node_allocatable",
            "The Node's allocatable.",
            ("resource", "unit"),
            lambda reserve: by_resource(reserve.node.allocatable),
        ),
        Metric(
            "headroom_node_allocatable_expected",
            "What allocatable should be.",
            ("resource", "unit", "basis"),
            _expected,
        ),
        Metric(
            "headroom_node_reserve_drift",
            "Expected minus actual allocatable. Negative if the node holds back too little.",
            ("resource", "unit", "basis"),
            _drift,
        ),
        Metric(
            "headroom_node_expected_missing_info",
            "1 if the profile gives no expected value.",
            ("resource", "reason"),
            _expected_missing,
        ),
        Metric(
            "headroom_node_reserved",
            "Capacity minus allocatable, by component: kube, system, eviction, hugepages or unexplained. Absent at 0.",
            ("resource", "unit", "component", "source"),
            _reserved,
        ),
        Metric(
            "headroom_node_system_reserve",
            "What is set aside for all that runs outside pods.",
            ("resource", "unit"),
            _for_system,
        ),
    ),
)
