"""What the exporter remembers, as plain data. Only observing changes it."""
