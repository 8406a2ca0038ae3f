"""Metrics of the Node Tuning Operator."""

from kube_headroom.metrics.metric import Section

TUNING = Section(title="Node tuning", part=lambda assessment: assessment.tuning, metrics=())
