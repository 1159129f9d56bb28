"""Tenants, API keys, single sign-on, and what each caller may do."""
