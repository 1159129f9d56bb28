"""Joining a visitor's memory to a customer's."""
