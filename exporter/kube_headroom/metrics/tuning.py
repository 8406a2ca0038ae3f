"""Metrics of the Node Tuning Operator."""

from collections.abc import Iterator

from kube_headroom.assessment.tuning import Tuning
from kube_headroom.metrics.metric import Metric, MetricGroup, Sample


def _profile(tuning: Tuning) -> Iterator[Sample]:
    if tuning.expected or tuning.profile.active:
        yield (tuning.expected, tuning.profile.active), 1


def _conditions(tuning: Tuning) -> Iterator[Sample]:
    for name, condition in (("Applied", tuning.profile.applied), ("Degraded", tuning.profile.degraded)):
        if condition.holds is not None:
            yield (name, condition.reason), int(condition.holds)


def _provider(tuning: Tuning) -> Iterator[Sample]:
    if tuning.provider_profile:
        yield (tuning.provider_profile,), 1


TUNING = MetricGroup(
    title="Node tuning",
    part=lambda assessment: assessment.tuning,
    metrics=(
        Metric(
            "headroom_node_tuned_profile_info",
            "The selected and the active TuneD profile. Either is empty if unknown.",
            ("expected", "applied"),
            _profile,
        ),
        Metric(
            "headroom_node_tuned_condition",
            "1 if the Profile's Applied or Degraded condition is True, and 0 if False.",
            ("condition", "reason"),
            _conditions,
        ),
        Metric(
            "headroom_node_tuned_provider_info",
            "The provider profile for the node's cloud, if one is defined.",
            ("profile",),
            _provider,
        ),
    ),
)
