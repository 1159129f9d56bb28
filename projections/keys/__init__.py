"""A fleet's key store: a compacted topic, projected to ClickHouse for look-up."""
