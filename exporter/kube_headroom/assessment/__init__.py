"""From the facts about a node to its figures."""
