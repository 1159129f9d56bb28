"""The shape of a history: who spoke, when, in which session, and next to which turns."""

from array import array
from bisect import bisect_right
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from afterlog.projections.text.terms import query_terms
from afterlog.services.retrieval.ranking import cues
from afterlog.services.retrieval.ranking.model import Document, Mask

NO_ROW = -1
NO_SESSION = 0
"""The session number of everything that is not a message."""

_BYTES_A_ROW = 220
_BYTES_A_NAME = 220

Column = NDArray[np.int64]


class Shape(NamedTuple):
    """Columns with an entry for each row. Flags are 0 or 1."""

    previous: Column
    next: Column
    at: Column
    session: Column
    speaker: Column
    length: Column
    importance: Column
    is_user: Column
    asks: Column
    tells_time: Column
    first_person: Column


class Conversation:
    """Messages are neighbours within their session, in order of time and then of arrival."""

    def __init__(self) -> None:
        self._columns = [array("q") for _ in Shape._fields]
        self._previous, self._next, self._at = self._columns[:3]
        self._sessions: dict[str, int] = {}
        self._turns: dict[int, array[int]] = {}
        self._speakers: dict[str, int] = {"": 0}
        self._speakers_by_term: dict[str, list[int]] = {}
        self._shape: Shape | None = None

    def __len__(self) -> int:
        return len(self._at)

    @property
    def nbytes(self) -> int:
        names = len(self._sessions) + len(self._speakers)
        return len(self) * _BYTES_A_ROW + names * _BYTES_A_NAME

    def add(self, document: Document, terms: Collection[str]) -> None:
        is_message = document.kind == "message"
        session = self._session(document.session) if is_message else NO_SESSION
        values = (  # In the order of Shape's fields.
            NO_ROW,
            NO_ROW,
            document.at,
            session,
            self._speaker(document),
            len(terms),
            document.importance,
            document.role == "user",
            is_message and cues.asks(document.text),
            not cues.TIME_TERMS.isdisjoint(terms),
            not cues.FIRST_PERSON_TERMS.isdisjoint(terms),
        )
        for column, value in zip(self._columns, values, strict=True):
            column.append(value)
        if is_message:
            self._link(len(self) - 1, self._turns[session])
        self._shape = None

    def shape(self) -> Shape:
        # A copy, because an array cannot grow while numpy holds a view of it.
        if self._shape is None:
            self._shape = Shape(*(np.array(column, np.int64) for column in self._columns))
        return self._shape

    def in_session(self, session: str | None) -> Mask:
        number = -1 if session is None else self._sessions.get(session, -1)
        found: Mask = self.shape().session == number
        return found

    def is_name(self, term: str) -> bool:
        return term in self._speakers_by_term

    def spoken_by(self, terms: Collection[str]) -> Mask:
        """The rows of every speaker who has one of these terms in their name."""
        named = np.zeros(len(self._speakers), np.bool_)
        for term in filter(self.is_name, terms):
            named[self._speakers_by_term[term]] = True
        return named[self.shape().speaker]

    def _session(self, session: str) -> int:
        if session not in self._sessions:
            number = self._sessions[session] = len(self._sessions) + 1
            self._turns[number] = array("q")
        return self._sessions[session]

    def _speaker(self, document: Document) -> int:
        name = document.name if document.name and document.role in ("user", "assistant") else ""
        if name not in self._speakers:
            self._speakers[name] = len(self._speakers)
            for term in _name_terms(name, document.role):
                self._speakers_by_term.setdefault(term, []).append(self._speakers[name])
        return self._speakers[name]

    def _link(self, row: int, turns: "array[int]") -> None:
        place = bisect_right(turns, self._at[row], key=self._at.__getitem__)
        if place > 0:
            self._previous[row], self._next[turns[place - 1]] = turns[place - 1], row
        if place < len(turns):
            self._next[row], self._previous[turns[place]] = turns[place], row
        turns.insert(place, row)


def _name_terms(name: str, role: str) -> list[str]:
    """A query about a refund does not name "refund_agent", nor does one character name 王明."""
    if role == "assistant" and not name.isalpha():
        return []
    return [term for term in query_terms(name) if len(term) > 1]
