"""The log: events, their sealing and keys, and the adapters that store them."""
