"""Trains the learned reader's heads. See docs/reader.md."""
