"""The append-only log, on SQLite and on Kafka."""
