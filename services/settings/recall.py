"""Settings for search and contexts."""

from pydantic import BaseModel


class RecallSettings(BaseModel):
    embedder: str = "Xenova/all-MiniLM-L6-v2"
    """A model's name on the Hugging Face hub, a folder, or "none" for keywords alone."""
    tokenizer: str = "o200k_base"
    """What a context's budget is counted in."""
