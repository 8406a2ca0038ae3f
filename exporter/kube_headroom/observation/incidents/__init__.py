"""Records each incident once, from pods' statuses and from events, however often and in whatever order they come."""
