"""Where a node's capacity went, and whether that is as expected."""
