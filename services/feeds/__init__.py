"""Streams in and out: messages from a team's own Kafka topic, and a feed of changes to facts."""
