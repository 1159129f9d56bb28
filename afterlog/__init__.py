"""Event-sourced memory for fleets of LLM agents."""
