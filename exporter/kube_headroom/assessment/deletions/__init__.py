"""Pods and owners whose deletion does not finish."""
