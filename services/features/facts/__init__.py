"""The calls on facts, business events and feedback."""
