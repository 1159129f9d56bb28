"""The shape of a history: who spoke, when, in which session, and next to which turns."""

import re
from array import array
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from afterlog.projections.text.terms import terms
from afterlog.services.retrieval.ranking.model import Document, Floats, Mask, Rows

NO_ROW = -1

_QUESTION = re.compile(r"[?？]|[吗呢][。\s]*$")
_QUESTION_TAIL = 120
"""A question further from the end of a turn than this is not what the next turn answers."""

_BYTES_A_ROW = 170
_BYTES_A_NAME = 300


@dataclass(frozen=True, slots=True)
class Shape:
    """Arrays with an entry for each row."""

    at: NDArray[np.int64]
    length: Floats
    importance: Floats
    session: Rows
    speaker: Rows
    previous: Rows
    next: Rows
    is_message: Mask
    is_question: Mask
    is_user: Mask


class Conversation:
    """Turns are neighbours within their session, in order of time and then of arrival."""

    def __init__(self) -> None:
        self._columns: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))
        self._sessions: dict[str, int] = {}
        self._turns: defaultdict[int, array[int]] = defaultdict(lambda: array("q"))
        self._speakers: dict[str | None, int] = {None: 0}
        self._name_terms: list[frozenset[str]] = [frozenset()]
        self._shape: Shape | None = None

    def __len__(self) -> int:
        return len(self._columns["at"])

    @property
    def nbytes(self) -> int:
        names = len(self._sessions) + len(self._speakers)
        return len(self) * _BYTES_A_ROW + names * _BYTES_A_NAME

    def add(self, document: Document, length: int) -> None:
        columns, is_message = self._columns, document.kind == "message"
        session = self._sessions.setdefault(document.session, len(self._sessions))
        columns["at"].append(document.at)
        columns["length"].append(length)
        columns["importance"].append(document.importance)
        columns["session"].append(session)
        columns["speaker"].append(self._speaker(document.name))
        columns["previous"].append(NO_ROW)
        columns["next"].append(NO_ROW)
        columns["is_message"].append(is_message)
        columns["is_question"].append(is_message and _asks(document.text))
        columns["is_user"].append(document.role == "user")
        if is_message:
            self._link(len(self) - 1, self._turns[session])
        self._shape = None

    def session_number(self, session: str | None) -> int:
        return NO_ROW if session is None else self._sessions.get(session, NO_ROW)

    def named_speakers(self, query: dict[str, float]) -> Mask:
        """For each speaker, whether the query holds a word of their name."""
        return np.array([not name.isdisjoint(query) for name in self._name_terms])

    def shape(self) -> Shape:
        if self._shape is None:
            columns = self._columns
            self._shape = Shape(
                at=np.array(columns["at"], np.int64),
                length=np.array(columns["length"], np.float64),
                importance=np.array(columns["importance"], np.float64),
                session=np.array(columns["session"], np.intp),
                speaker=np.array(columns["speaker"], np.intp),
                previous=np.array(columns["previous"], np.intp),
                next=np.array(columns["next"], np.intp),
                is_message=np.array(columns["is_message"], np.bool_),
                is_question=np.array(columns["is_question"], np.bool_),
                is_user=np.array(columns["is_user"], np.bool_),
            )
        return self._shape

    def _speaker(self, name: str | None) -> int:
        if name not in self._speakers:
            self._speakers[name] = len(self._speakers)
            # One character of a Chinese name is not the name.
            self._name_terms.append(frozenset(t for t in terms(name or "") if len(t) > 1))
        return self._speakers[name]

    def _link(self, row: int, turns: "array[int]") -> None:
        at, previous, following = (self._columns[name] for name in ("at", "previous", "next"))
        place = bisect_right(turns, at[row], key=at.__getitem__)
        if place > 0:
            previous[row], following[turns[place - 1]] = turns[place - 1], row
        if place < len(turns):
            following[row], previous[turns[place]] = turns[place], row
        turns.insert(place, row)


def _asks(text: str) -> bool:
    return _QUESTION.search(text[-_QUESTION_TAIL:]) is not None
