"""The log on Kafka, and the consumer groups through which workers share its partitions."""
