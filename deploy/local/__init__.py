"""Real Kafka, Redis and ClickHouse on loopback, without Docker: `python -m deploy.local up`."""
