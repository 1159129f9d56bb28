"""Says the same in fewer tokens, with no LLM. Pure: no I/O, no clock, no model."""

from afterlog.services.views.compression.summaries import (
    MAX_TASK_TOKENS,
    Depth,
    excerpt,
    shortened,
    summary_id,
    summary_of,
    word_task,
)
from afterlog.services.views.compression.tool_output import Detail, shrink, words_of

__all__ = [
    "MAX_TASK_TOKENS",
    "Depth",
    "Detail",
    "excerpt",
    "shortened",
    "shrink",
    "summary_id",
    "summary_of",
    "word_task",
    "words_of",
]
