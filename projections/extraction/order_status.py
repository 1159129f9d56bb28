"""Reads the state of an order or of goods, bound to the thing that it is said of."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from afterlog.projections.extraction import quantities
from afterlog.projections.extraction.languages import language_of
from afterlog.projections.extraction.model import (
    MOST_CLAIMS,
    Claim,
    Dialogue,
    Entity,
    Reading,
    carrying,
    described,
)
from afterlog.projections.extraction.passage import Clause, Passage
from afterlog.projections.extraction.patterns import Hit, compiled
from afterlog.projections.extraction.table_forms import Cue, Mood

PREFIXES = {"order_id": "order", "ticket_id": "ticket", "tracking_id": "parcel"}
_TOPIC = "topic"
_PRONOUN_TURNS = 3
ANOTHER = (
    r"\b(?:(?:an)?other|second) (?:order|parcel|package|one)\b"
    r"|\b(?:andere|zweite)n? (?:bestellung|paket)"
    r"|\b(?:otro|outro|segundo) (?:pedido|paquete|pacote)|\b(?:autre|deuxième) (?:commande|colis)"
    r"|另外?一[个单件]|別の注文|もう一[つ方]"
)
"""Words for another order than the one under discussion."""


class Topic(NamedTuple):
    about: str = ""
    turns_left: int = 0
    """For how many more of the user's turns a mere pronoun means it."""


def about_of(entity: Entity) -> str:
    return f"{PREFIXES[entity.type]}:{entity.value}"


def topic_of(passage: Passage, dialogue: Dialogue) -> Topic:
    """What earlier turns leave for this one, unless it names things of its own."""
    if _TOPIC not in dialogue or _named(passage) or compiled(ANOTHER).search(passage.folded):
        return Topic()
    topic = Topic(*dialogue[_TOPIC])
    if not topic.turns_left:
        return topic
    words = language_of(passage.folded, 0, len(passage.folded)).things
    return Topic(topic.about) if compiled(words.rival).search(passage.folded) else topic


def followed(passage: Passage, dialogue: Dialogue, spoken_of: set[str]) -> Dialogue:
    """After the user's turn, which gave the status of `spoken_of`. Two things leave no topic."""
    if things := _named(passage) | spoken_of:
        return carrying(dialogue, _TOPIC, [*things, _PRONOUN_TURNS] if len(things) == 1 else None)
    about, turns_left = topic_of(passage, dialogue)
    return carrying(dialogue, _TOPIC, about and [about, max(0, turns_left - 1)])


def interrupted(passage: Passage, dialogue: Dialogue) -> Dialogue:
    """After the agent's turn. "It came", after "I've sent you a code", is not about the order."""
    if _TOPIC not in dialogue:
        return dialogue
    about = dialogue[_TOPIC][0]
    if named := _named(passage):
        # The order's tracking id is no other thing, but a second order is.
        sort = about.partition(":")[0]
        is_another = any(each != about and each.startswith(sort) for each in named)
        return carrying(dialogue, _TOPIC, None) if is_another else dialogue
    return carrying(dialogue, _TOPIC, list(topic_of(passage, dialogue)))


def _named(passage: Passage) -> set[str]:
    return {about_of(entity) for entity in passage.entities if entity.type in PREFIXES}


_EVENTS = frozenset(("shipped", "delivered", "cancelled", "returned", "refunded", "resolved"))
"""Statuses for which a date in the clause is the day that they began."""
_NOUN_TO_ID = 16
_REACH = 200
_CONFIDENCE, _HEDGED = 0.85, 0.6


class Thing(NamedTuple):
    about: str
    start: int
    end: int


def read_things(passage: Passage, dialogue: Dialogue) -> Reading:
    claims = tuple(islice(_claims(passage, dialogue), MOST_CLAIMS))
    spoken_of = {claim.about for claim in claims if claim.attribute == "status"}
    return Reading(followed(passage, dialogue, spoken_of), claims=claims)


def _claims(passage: Passage, dialogue: Dialogue) -> Iterator[Claim]:
    folded = passage.folded
    if not passage.clauses:
        return
    languages = {id(clause.language): clause.language.things for clause in passage.clauses}
    if any(compiled(words.hint).search(folded) for words in languages.values()):
        yield from _statuses(passage, topic_of(passage, dialogue))
    if any(words.warranty_hint in folded for words in languages.values()):
        yield from _warranties(passage)


def _statuses(passage: Passage, earlier: Topic) -> Iterator[Claim]:
    topic, pronoun = earlier.about, earlier.about if earlier.turns_left else ""
    for clause in passage.clauses:
        things = _things_in(passage, clause, topic)
        if clause.mood is Mood.STATED:
            for about, status in _said_in(passage, clause, things, pronoun):
                yield _status(passage, clause, about, status)
        if things:
            topic = pronoun = things[0].about if len(things) == 1 else ""


def _things_in(passage: Passage, clause: Clause, topic: str) -> list[Thing]:
    """A noun beside an id is that id's thing, and so is "the parcel" after an order is named."""
    nouns = list(clause.language.things.nouns.find_all(passage.folded, clause.start, clause.end))
    things = []
    for entity in passage.entities_in(PREFIXES, clause.start, clause.end):
        near = [noun.start for noun in nouns if 0 <= entity.start - noun.end <= _NOUN_TO_ID]
        things.append(Thing(about_of(entity), near[-1] if near else entity.start, entity.end))
    if things:
        return things
    if nouns and not topic:
        topic = _only_id(passage, clause.end)
    return [Thing(topic or f"thing:{noun.meaning}", noun.start, noun.end) for noun in nouns[:1]]


def _only_id(passage: Passage, after: int) -> str:
    ids = passage.entities_in(PREFIXES, after, after + _REACH)
    return about_of(ids[0]) if len(ids) == 1 else ""


def _said_in(
    passage: Passage, clause: Clause, things: list[Thing], topic: str
) -> Iterator[tuple[str, Hit[str]]]:
    words, folded = clause.language.things, passage.folded
    if not things and topic:
        pronoun = compiled(words.pronoun).match(folded, clause.start, clause.end)
        if pronoun and (status := _status_at(passage, clause, pronoun.end())):
            yield topic, status
        elif (receipt := words.receipts.match(folded, clause.start, clause.end)) and (
            compiled(words.received).match(folded, receipt.end, clause.end)
        ):
            yield topic, receipt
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
