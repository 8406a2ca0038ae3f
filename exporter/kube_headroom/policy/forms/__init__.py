"""Kubelet settings in each platform's own file, read and written by one table."""
