"""Workloads: which of them are in trouble, and what to change."""
