"""Reads the state of an order or of goods, bound to the thing that it is said of."""

from collections.abc import Iterator
from typing import NamedTuple

from afterlog.projections.extraction import quantities
from afterlog.projections.extraction.clauses import Clause
from afterlog.projections.extraction.model import Claim
from afterlog.projections.extraction.passage import Passage
from afterlog.projections.extraction.patterns import Hit, compiled
from afterlog.projections.extraction.tables.syntax import Cue, Mood
from afterlog.projections.extraction.vocabulary import described

_PREFIXES = {"order_id": "order", "ticket_id": "ticket", "tracking_id": "parcel"}
_EVENTS = frozenset(("shipped", "delivered", "cancelled", "returned", "refunded", "resolved"))
"""Statuses for which a date in the clause is the day that they began."""
_NOUN_TO_ID = 16
_REACH = 200
_CONFIDENCE, _HEDGED = 0.85, 0.6


class Thing(NamedTuple):
    about: str
    start: int
    end: int


def read_things(passage: Passage) -> Iterator[Claim]:
    folded = passage.folded
    if not passage.clauses:
        return
    languages = {id(clause.language): clause.language.things for clause in passage.clauses}
    if any(compiled(words.hint).search(folded) for words in languages.values()):
        yield from _statuses(passage)
    if any(words.warranty_hint in folded for words in languages.values()):
        yield from _warranties(passage)


def _statuses(passage: Passage) -> Iterator[Claim]:
    topic = ""
    for clause in passage.clauses:
        things = _things_in(passage, clause, topic)
        if clause.mood is Mood.STATED:
            for about, status in _said_in(passage, clause, things, topic):
                yield _status(passage, clause, about, status)
        if things:
            topic = things[0].about if len(things) == 1 else ""


def _things_in(passage: Passage, clause: Clause, topic: str) -> list[Thing]:
    """A noun beside an id is that id's thing, and so is "the parcel" after an order is named."""
    nouns = list(clause.language.things.nouns.find_all(passage.folded, clause.start, clause.end))
    things = []
    for entity in passage.entities_in(_PREFIXES, clause.start, clause.end):
        near = [noun.start for noun in nouns if 0 <= entity.start - noun.end <= _NOUN_TO_ID]
        about = f"{_PREFIXES[entity.type]}:{entity.value}"
        things.append(Thing(about, near[-1] if near else entity.start, entity.end))
    if things:
        return things
    if nouns and not topic:
        topic = _only_id(passage, clause.end)
    return [Thing(topic or f"thing:{noun.meaning}", noun.start, noun.end) for noun in nouns[:1]]


def _only_id(passage: Passage, after: int) -> str:
    ids = passage.entities_in(_PREFIXES, after, after + _REACH)
    return f"{_PREFIXES[ids[0].type]}:{ids[0].value}" if len(ids) == 1 else ""


def _said_in(
    passage: Passage, clause: Clause, things: list[Thing], topic: str
) -> Iterator[tuple[str, Hit[str]]]:
    words, folded = clause.language.things, passage.folded
    if not things and topic:
        pronoun = compiled(words.pronoun).match(folded, clause.start, clause.end)
        if pronoun and (status := _status_at(passage, clause, pronoun.end())):
            yield topic, status
    start = clause.start
    for thing in things:
        status = None
        if compiled(words.before).fullmatch(folded, start, thing.start):
            status = _status_at(passage, clause, thing.end)
        elif (receipt := words.receipts.match(folded, start, thing.start)) and (
            compiled(words.before).fullmatch(folded, receipt.end, thing.start)
            and not compiled(words.part).match(folded, thing.end, clause.end)
        ):
            status = receipt
        if not status:
            return
        yield thing.about, status
        start = max(status.end, thing.end)


def _status_at(passage: Passage, clause: Clause, start: int) -> Hit[str] | None:
    words = clause.language.things
    link = compiled(words.link).match(passage.folded, start, clause.end)
    status = words.statuses.match(passage.folded, link.end() if link else start, clause.end)
    return status if status and status.meaning else None


def _status(passage: Passage, clause: Clause, about: str, status: Hit[str]) -> Claim:
    claim = Claim(
        "status",
        status.meaning,
        status.start,
        status.end,
        rule="thing.status",
        about=about,
        confidence=_HEDGED if clause.cues & Cue.HEDGED else _CONFIDENCE,
        correction=bool(clause.cues & Cue.CORRECTION),
        valid_from=quantities.past_time(passage, clause) if status.meaning in _EVENTS else None,
    )
    return described(claim)


def _warranties(passage: Passage) -> Iterator[Claim]:
    for clause in passage.clauses:
        if clause.mood is not Mood.STATED:
            continue
        words = clause.language.things
        matches = (
            compiled(pattern).match(passage.folded, clause.start, clause.end)
            for pattern in words.warranties
        )
        match = next(filter(None, matches), None)
        while match:
            start, end = match.span("period")
            said = ("warranty", passage.text[start:end], start, end)
            about = f"thing:{match['thing']}"
            yield described(Claim(*said, "thing.warranty", about, confidence=_CONFIDENCE))
            match = compiled(words.next_warranty).match(passage.folded, match.end())
