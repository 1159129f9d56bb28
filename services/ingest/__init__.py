"""The ways in for messages: `add`, files, and a team's own Kafka topic."""
