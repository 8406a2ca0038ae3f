"""Profiles: from a Node to the kubelet settings that it should have."""
