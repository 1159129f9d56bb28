"""A whole store as one file: the backup, and the way to another mode or partition count."""
