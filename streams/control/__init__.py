"""The control log: what every process must agree on, as events in one partition."""
