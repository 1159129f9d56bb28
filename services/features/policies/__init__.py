"""Policies, playbooks and shared lessons."""
