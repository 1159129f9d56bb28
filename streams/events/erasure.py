"""The one event that is not sealed, since it must be readable after the keys it names are gone."""

import hashlib
from typing import Literal

from afterlog.streams.events.base import Versioned

Extent = Literal["subject", "sessions", "items"]


class Erased(Versioned):
    """Everything sealed under these keys is gone, and so is whatever rests on these marks."""

    type = "erasure"

    id: str
    part: int = 0
    """An erasure that names too much for one record is logged in several."""
    subject_hash: str
    extent: Extent
    key_ids: list[str]
    marks: list[str]
    session_hashes: list[str]
    """The sessions that it empties, or takes something from."""


def mark_of(subject_hash: str, item_id: str) -> str:
    """Stands for a forgotten id. ClickHouse computes the same, to filter its inserts."""
    return hashlib.sha256((subject_hash + item_id).encode()).hexdigest()[:24]
