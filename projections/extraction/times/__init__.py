"""Dates, times and periods, as people write them in English and Chinese.

A language's table turns words into terms (`scanning`). Terms that stand together make a phrase
(`phrases`), which the anchor and the clause's tense turn into an interval (`resolution`).
"""

from afterlog.projections.extraction.times.mentions import find_times
from afterlog.projections.extraction.times.model import (
    Grain,
    Interval,
    QueryTime,
    TimeMention,
    Window,
)
from afterlog.projections.extraction.times.queries import query_time

__all__ = ["Grain", "Interval", "QueryTime", "TimeMention", "Window", "find_times", "query_time"]
