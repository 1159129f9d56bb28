"""The caller's side of a call: its thread, its span, and a server as a backend."""
