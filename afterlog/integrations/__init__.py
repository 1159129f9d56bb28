"""Adapters for agent frameworks. Each needs its extra, and uses only the public interface."""
