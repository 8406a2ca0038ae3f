"""The kubelet's arithmetic and the facts that it works on. No I/O and no clock."""
