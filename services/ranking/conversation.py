"""The shape of a history: who spoke, when, in which session, and next to which turns."""

from array import array
from bisect import bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from afterlog.projections.text.terms import query_terms
from afterlog.services.ranking import cues
from afterlog.services.ranking.model import Document, Floats, Mask

NO_ROW = -1
NO_SESSION = 0
"""The session number of everything that is not a message."""

THOUGHT_US = 300 * 10**6
"""Turns further apart than this are no one thought."""
_SHORT_TERMS = 16
_OPENING = (1.0, 0.6, 0.4, 0.3)

_BYTES_A_ROW = 300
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
    details: Column
    """The sum of the `cues.Detail`s that it gives."""
    tells_deed: Column
    first_person: Column
    standing: Column
    """It is a preference or a constraint, or a message that one was read from."""
    source: Column
    # The rest are worked out from the above.
    origin: Column
    """The row's source, or else the row itself."""
    alone: Mask
    """Neither it nor its source has a neighbour."""
    has_sources: bool
    opening: Floats
    """1 for the first turn of a session, and less for each of the next three."""
    thought: Column
    """The first of the short turns, sent one after another, of which it is one; or else itself."""


def take(values: NDArray[Any], rows: Column) -> NDArray[Any]:
    """The values at these rows, and zero for `NO_ROW`, which indexes the padding."""
    return np.concatenate((values, np.zeros(1, values.dtype)))[rows]


class Conversation:
    """Messages are neighbours within their session, in order of time and then of arrival."""

    def __init__(self) -> None:
        stored = Shape._fields[: Shape._fields.index("origin")]
        self._columns = {name: array("q") for name in stored}
        self._previous, self._next, self._at = (self._columns[name] for name in stored[:3])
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

    def extend(self, documents: Sequence[Document], terms: Sequence[Collection[str]]) -> None:
        """`terms` are those of each document."""
        first, texts = len(self), [document.text for document in documents]
        sessions = [
            self._session(d.session) if d.kind == "message" else NO_SESSION for d in documents
        ]
        unlinked = [NO_ROW] * len(documents)
        columns: dict[str, Iterable[int]] = {
            "previous": unlinked,
            "next": unlinked,
            "at": [document.at for document in documents],
            "session": sessions,
            "speaker": map(self._speaker, documents),
            "length": map(len, terms),
            "importance": [document.importance for document in documents],
            "is_user": [document.role == "user" for document in documents],
            "asks": [d.kind == "message" and cues.asks(d.text) for d in documents],
            "details": map(cues.details_given, texts, terms),
            "tells_deed": map(cues.tells_deed, texts),
            "first_person": [not cues.FIRST_PERSON_TERMS.isdisjoint(its) for its in terms],
            "standing": [document.standing for document in documents],
            "source": [NO_ROW if d.source is None else d.source for d in documents],
        }
        for name, values in columns.items():
            self._columns[name].extend(values)
        for row, (document, session) in enumerate(zip(documents, sessions, strict=True), first):
            if session != NO_SESSION:
                self._link(row, self._turns[session])
            if document.source is not None:
                self._lend_weight(document, document.source)
        self._shape = None

    def shape(self) -> Shape:
        # A copy, because an array cannot grow while numpy holds a view of it.
        if self._shape is None:
            columns = {name: np.array(values, np.int64) for name, values in self._columns.items()}
            sourced = columns["source"] != NO_ROW
            origin = np.where(sourced, columns["source"], np.arange(len(self)))
            alone = (columns["previous"] == NO_ROW) & (columns["next"] == NO_ROW)
            self._shape = Shape(
                **columns,
                origin=origin,
                alone=alone[origin],
                has_sources=bool(sourced.any()),
                opening=_openings(columns["previous"]),
                thought=_thoughts(columns),
            )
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

    def _lend_weight(self, fact: Document, source: int) -> None:
        """A message matters as much as the weightiest fact that it stated."""
        importance, standing = self._columns["importance"], self._columns["standing"]
        importance[source] = max(importance[source], fact.importance)
        standing[source] |= fact.standing

    def _link(self, row: int, turns: "array[int]") -> None:
        at, place = self._at, len(turns)
        if turns and at[row] < at[turns[-1]]:
            place = bisect_right(turns, at[row], key=at.__getitem__)
        if place > 0:
            self._previous[row], self._next[turns[place - 1]] = turns[place - 1], row
        if place < len(turns):
            self._next[row], self._previous[turns[place]] = turns[place], row
        turns.insert(place, row)


def _openings(previous: Column) -> Floats:
    found, at_this_place = np.zeros(len(previous)), previous == NO_ROW
    for value in _OPENING:
        found[at_this_place] = value
        at_this_place = take(at_this_place, previous)
    return found


def _thoughts(columns: Mapping[str, Column]) -> Column:
    before, at = columns["previous"], columns["at"]
    short = columns["length"] <= _SHORT_TERMS
    goes_on = (before != NO_ROW) & short & short[before] & (at - at[before] <= THOUGHT_US)
    for name in ("speaker", "is_user"):
        goes_on &= columns[name] == columns[name][before]
    first = np.where(goes_on, before, np.arange(len(before)))
    for _ in range(2):  # Four turns back at most.
        first = first[first]
    return first


def _name_terms(name: str, role: str) -> list[str]:
    """A query about a refund does not name "refund_agent", nor does one character name 王明."""
    if role == "assistant" and not name.isalpha():
        return []
    return [term for term in query_terms(name) if len(term) > 1]
