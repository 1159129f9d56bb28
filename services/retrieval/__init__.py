"""Reading memory: a view of one subject, ranked and packed into a context."""
