"""Tenants, API keys, and what each caller may do."""
