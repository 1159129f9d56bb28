"""What goes into ranking, and what comes out."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from afterlog.api.base import Recency
from afterlog.projections.embedding.embedder import Scope
from afterlog.projections.extraction.times import QueryTime

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]
Features = dict[str, NDArray[Any]]
"""For each feature, its value in every row. A feature that is left out is zero throughout."""

DECAY_PER_DAY = 0.01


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
    source: int | None = None
    """For a fact, the row of the earlier message that it was read from."""
    standing: bool = False
    """For a fact, whether it is a preference or a constraint, which holds beyond its moment."""


class TimeRead(NamedTuple):
    """What `query_time` found in a text, by the query's clock."""

    text: str
    found: QueryTime | None


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    vector: NDArray[np.float32] | None
    now: datetime
    """Its UTC offset says when "yesterday" began."""
    session: str | None = None
    window: tuple[int, int] | None = None
    """`start <= at < end`, in place of any time that the text names. It filters nothing."""
    echo: int | None = None
    """The row of the message that the query was taken from. It is never found."""
    related: Collection[int] = ()
    """The rows that the relation graph reached from what the query names."""
    recency: Recency = "ties"
    decay_per_day: float = DECAY_PER_DAY
    reranked: Mapping[int, float] = field(default_factory=dict)
    """A cross-encoder's log odds, for the rows that came first without them."""
    english_model: bool = False
    """Whether the vectors are those of a model that knows only English."""
    scope: Scope | None = None
    """Only the built-in embedder can tell."""
    time_read: TimeRead | None = None
    """It only saves reading the time again, and is passed over if it is of other words."""


@dataclass(frozen=True, slots=True)
class Scored:
    row: int
    score: float
    """Comparable only among the results of one query."""
    relevance: float
    """From 0 to 1, comparable between queries: whether the document is about the query at all."""
    parts: dict[str, float]
    """What each feature added. They sum to the score."""
