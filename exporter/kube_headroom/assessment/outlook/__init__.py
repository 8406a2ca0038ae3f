"""What is left of each resource, how soon it is gone, through whom, and who goes first."""
