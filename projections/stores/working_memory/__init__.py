"""Working memory: the recent past of each active subject, readable the moment it is folded."""
