"""What was killed, and why."""
