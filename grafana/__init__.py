"""Builders of the Grafana dashboards. `python -m grafana` writes the JSON files beside them."""
