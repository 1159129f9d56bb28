"""The user's own rules: their schema, and how the fold applies them to what the languages read."""
