"""What an agent knew, and proof of it."""
