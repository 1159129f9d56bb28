"""What goes into ranking, and what comes out."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class Document:
    kind: str
    """One of message, event, fact, summary and lesson. Only messages have neighbours."""
    text: str
    role: str
    name: str | None
    session: str
    at: int
    """Microseconds since the epoch, UTC."""
    offset: int = 0
    """The speaker's UTC offset, in seconds."""
    importance: int = 5
    """From 1 to 10."""


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    vector: NDArray[np.float32] | None
    now: datetime
    session: str | None = None
    window: tuple[int, int] | None = None
    """The time asked about, as `start <= at < end`. It raises scores and filters nothing."""


@dataclass(frozen=True, slots=True)
class Scored:
    row: int
    score: float
    """Comparable only among the results of one query."""
    relevance: float
    """From 0 to 1, comparable between queries: whether the document is about the query at all."""
    parts: dict[str, float]
    """What each feature added. They sum to the score."""
