"""Advice on reserves and cluster size, from the history in Prometheus."""
