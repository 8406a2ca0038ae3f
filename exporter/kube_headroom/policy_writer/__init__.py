"""Writes the policy that accepts a cluster as it is."""
