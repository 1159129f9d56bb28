"""Puts the services together into a process: an embedded store, a server's store or a worker."""
