"""Saved files: JSON, YAML, `kubectl describe node` text, folders and snapshots."""
