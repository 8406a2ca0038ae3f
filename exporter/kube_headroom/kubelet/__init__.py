"""The kubelet's own arithmetic: allocatable, eviction, ranking, admission and image GC."""
