"""Keys and ciphers, and how an event is sealed into a record."""
