"""Access control, audit, erasure and sensitive data."""
