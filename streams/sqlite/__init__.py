"""The log and the key store of an embedded store."""
