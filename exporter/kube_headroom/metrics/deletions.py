"""Metrics of deletions that do not finish."""

from kube_headroom.metrics.metric import Metric, Section
from kube_headroom.model.facts import ClusterFacts

DELETIONS = Section(title="Stuck deletions", part=lambda assessment: assessment.deletions, metrics=())

OWNERS: tuple[Metric[ClusterFacts], ...] = ()
