"""Brings messages in from files: bytes, then lines, then entries with ids, then `Import` calls.

Every stage is a generator of pieces of bounded size. An empty piece means that the input is a pipe
with nothing to give just now, which lets the later stages send what they hold, or be stopped.
"""
