"""Working memory in Redis, for a fleet."""
