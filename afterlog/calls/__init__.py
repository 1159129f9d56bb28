"""The methods of AsyncMemory by topic, each beside its blocking face."""
