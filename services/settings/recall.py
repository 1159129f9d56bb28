"""Settings for search and contexts."""

from pydantic import BaseModel


class RecallSettings(BaseModel):
    tokenizer: str = "o200k_base"
    """What a context's budget is counted in."""
