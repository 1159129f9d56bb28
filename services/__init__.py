"""Ingest, retrieval and administration, and the ways to reach them."""
