"""The running exporter: /metrics, health and the status page."""
