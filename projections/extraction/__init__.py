"""Rules that read entities and facts out of a conversation, one turn at a time."""
