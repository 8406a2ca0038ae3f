"""Quantities, amounts and lengths of time, as Kubernetes writes them and as people read them."""
