"""A tenant's examples from conversations, and the marks that they put on their own turns. Pure.

Examples are customers' words, and can be erased, so the fold never sees them. They only add marks
to a turn's reading. Those are logged, and say all that the fold needs to know.
"""

import re
import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from afterlog.api.chat_formats import segments_of
from afterlog.projections.extraction.zones import zones_of
from afterlog.projections.facts.retractions import LIKE_RULE, MARKED_RULE
from afterlog.projections.rows import Episode, NoteRow, Statement
from afterlog.streams.events.messages import Mark, Marks
from afterlog.streams.events.teaching import ExampleAdded

TAUGHT, WRONG = "taught.", "wrong."
"""With an attribute, the label of words that are like an example, or like a counter-example."""

_SENTENCE_END = re.compile(r"[.!?]\s+|[。！？\n]\s*")
_REACH = 100


class Sentence(NamedTuple):
    before: str
    words: str
    after: str

    @classmethod
    def around(cls, text: str, start: int, end: int) -> "Sentence":
        first = max(0, start - _REACH)
        first = max([first, *(m.end() for m in _SENTENCE_END.finditer(text, first, start))])
        stop = _SENTENCE_END.search(text, end, end + _REACH)
        after = text[end : stop.end() if stop else end + _REACH].rstrip()
        return cls(text[first:start], text[start:end], after)


class Spoken(NamedTuple):
    role: str
    sentence: Sentence


def spoken_at(turn: Episode, start: int, end: int) -> Spoken | None:
    """As the reader sees these characters. None if it does not, as in quoted mail or markup."""
    for role, first, last in segments_of(turn.message):
        if first <= start and end <= last:
            own = zones_of(turn.text[first:last]).own
            a, b = own.in_zone(start - first, end - first)
            if own.text[a:b].strip():
                return Spoken(role, Sentence.around(own.text, a, b))
    return None


class Example(NamedTuple):
    row: NoteRow
    marked: ExampleAdded
    turn: Episode
    role: str
    sentence: Sentence


def examples_of(notes: Iterable[NoteRow], turns: Iterable[Episode]) -> Iterator[Example]:
    """Those whose messages are there."""
    by_id = {(turn.subject_hash, turn.id): turn for turn in turns}
    for row in notes:
        if isinstance(marked := row.event, ExampleAdded):
            turn = by_id.get((row.subject_hash, marked.message))
            if turn and (spoken := spoken_at(turn, marked.start, marked.end)):
                yield Example(row, marked, turn, *spoken)


@dataclass(frozen=True, eq=False)
class Teaching:
    """The examples that one tenant's turns are read with."""

    id: str
    examples: Sequence[Example] = field(repr=False)
    lock: threading.Lock = field(default_factory=threading.Lock)
    """Held while the reader studies them, which must not hold up other tenants' turns."""

    def marked_in(self, subject_hash: str) -> dict[str, list[Mark]]:
        """By message id, the marks that say just what the examples do."""
        marks: dict[str, list[Mark]] = {}
        for row, each, *_ in self.examples:
            if row.subject_hash == subject_hash:
                label = (WRONG if each.wrong else TAUGHT) + each.attribute
                mark = _marked(label, each.start, each.end, each.kind, each.many)
                marks.setdefault(each.message, []).append(mark)
        return marks


def with_peoples_word(
    reading: str, marked: Sequence[Mark], confirmed: Collection[Statement]
) -> str:
    """What a person has marked or confirmed in a turn stands, whatever its words are like."""
    if not (marked or confirmed):
        return reading
    found = Marks.model_validate_json(reading)
    spans = [(s.span_start, s.span_end) for s in confirmed]
    kept = [
        mark
        for mark in found.marks
        if not (mark.label.startswith((TAUGHT, WRONG)) and _touches(mark, spans))
    ]
    vouched = (
        _marked(TAUGHT + s.attribute, s.span_start, s.span_end, s.kind, s.many)
        for s in confirmed
        if s.rule in (MARKED_RULE, LIKE_RULE) and not s.ends
    )
    kept += (mark for mark in vouched if not _touches(mark, ((m.start, m.end) for m in marked)))
    return found.model_copy(update={"marks": [*kept, *marked]}).encode()


def _marked(label: str, start: int, end: int, kind: str, many: bool) -> Mark:
    return Mark(start=start, end=end, label=label, sure=1, by_person=True, kind=kind, many=many)


def _touches(mark: Mark, spans: Iterable[tuple[int, int]]) -> bool:
    return any(start < mark.end and mark.start < end for start, end in spans)
