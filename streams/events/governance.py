"""Erasures, privileged actions, and copies that an erasure must follow."""

import hashlib
from typing import Literal

from afterlog.streams.events.base import Note, Versioned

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
    cuts: list[str] | None = None
    """The items' keys that it destroys, each as a data key's id, a space and a label in hex."""

    @property
    def destroys(self) -> bool:
        """Whether it leaves records that the fold can no longer read as it did."""
        return self.extent != "items" or bool(self.cuts)

    def labels_by_key(self) -> dict[str, set[int]]:
        labels: dict[str, set[int]] = {}
        for key_id, label in map(str.split, self.cuts or ()):
            labels.setdefault(key_id, set()).add(int(label, 16))
        return labels


def mark_of(subject_hash: str, item_id: str) -> str:
    """Stands for a forgotten id. ClickHouse computes the same, to filter its inserts."""
    return hashlib.sha256((subject_hash + item_id).encode()).hexdigest()[:24]


ACTIONS_SUBJECT = "tenant:actions"
"""No call can name a subject of this kind, so none can erase it."""


class ActionTaken(Note):
    """It outlives erasure, so it holds no arguments, and subjects only as hashes."""

    type = "action"

    call: str
    role: str
    subject_hashes: list[str]


class FactShared(Note):
    type = "fact-shared"

    evidence: list[str]
    """The ids of all that the fact was made from."""
    to: str
    to_session: str
    """The copy is alone in this session, so it has a key of its own to destroy."""


class FactCopied(Note):
    """Beside the copy, in its session: what it was made from, as an erasure would name it."""

    type = "fact-copied"

    session: str
    subject_hashes: list[str]
    key_ids: list[str]
    marks: list[str]
