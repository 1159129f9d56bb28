"""What people say about themselves and those close to them: a subject, a predicate, a value."""
