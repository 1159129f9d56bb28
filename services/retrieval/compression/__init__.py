"""Says the same in fewer tokens, with no LLM. Pure: no I/O, no clock, no model."""

from afterlog.services.retrieval.compression.excerpts import excerpt
from afterlog.services.retrieval.compression.fields import Detail, words_of
from afterlog.services.retrieval.compression.summaries import Depth, summary_id, summary_of
from afterlog.services.retrieval.compression.tasks import MAX_TASK_TOKENS, shortened, word_task
from afterlog.services.retrieval.compression.tool_output import shrink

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
