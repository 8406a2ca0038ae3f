"""What a change to a kubelet's settings would do, before it is made."""
