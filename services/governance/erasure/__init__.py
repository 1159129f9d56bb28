"""Erasure: hide at once, destroy the keys, purge every store, look again, and certify."""
