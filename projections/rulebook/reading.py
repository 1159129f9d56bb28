"""Reads a turn with the built-in rules, and then with the tenant's own patterns."""

from collections.abc import Iterator
from dataclasses import replace

from afterlog.projections.extraction.model import (
    Claim,
    Dialogue,
    Entity,
    Intent,
    Reader,
    Reading,
    Turn,
)
from afterlog.projections.extraction.queries import is_asserted
from afterlog.projections.extraction.reader import read_turn
from afterlog.projections.facts.values import find_word
from afterlog.projections.rulebook.patterns import spans
from afterlog.projections.rulebook.rulebook import Rulebook, Shape

WANTS = "wants"
"""The attribute of a wish that is kept only because it goes against a preference or constraint."""

_OWN_CONFIDENCE = 0.9
_IDENTIFIER = Shape("identifier", 7, many=True)


def read(
    turn: Turn, dialogue: Dialogue, rulebook: Rulebook, built_in: Reader = read_turn
) -> Reading:
    reading, schema = built_in(turn, dialogue), rulebook.schema
    if schema.entities:
        reading = _with_own_entities(reading, turn.text, rulebook)
    if turn.role != "user":
        return reading
    if schema.attributes or schema.categories:
        own = (*_own_claims(turn.text, rulebook), *_wishes(turn.text, reading, rulebook))
        reading = replace(reading, claims=(*reading.claims, *own))
    if schema.intents or schema.default_intents is False:
        fallback = reading.intent if schema.default_intents else None
        reading = replace(reading, intent=_own_intent(turn.text, rulebook) or fallback)
    return reading


def _with_own_entities(reading: Reading, text: str, rulebook: Rulebook) -> Reading:
    """Where the tenant's pattern matches, a built-in guess at the same characters gives way."""
    own = [
        Entity(name, text[start:end], start, end, rule.confidence)
        for name, rule in rulebook.schema.entities.items()
        for start, end in spans(rule.pattern, text)
    ]
    if not own:
        return reading

    def is_clear(found: Entity | Claim) -> bool:
        return all(found.end <= entity.start or entity.end <= found.start for entity in own)

    claims = [claim for claim in reading.claims if claim.kind != "identifier" or is_clear(claim)]
    for entity in own:
        if rulebook.schema.entities[entity.type].fact:
            shape = rulebook.shape(
                entity.type, None if rulebook.knows(entity.type) else _IDENTIFIER
            )
            claims.append(_claim(entity, shape, f"entities.{entity.type}"))
    entities = (*filter(is_clear, reading.entities), *own)
    return replace(reading, entities=entities, claims=tuple(claims))


def _own_claims(text: str, rulebook: Rulebook) -> Iterator[Claim]:
    for name, rule in rulebook.schema.attributes.items():
        for start, end in (span for pattern in rule.patterns for span in spans(pattern, text)):
            if is_asserted(text, start, end):
                found = Entity(name, text[start:end], start, end, _OWN_CONFIDENCE)
                yield _claim(found, rulebook.shape(name), f"attributes.{name}")


def _wishes(text: str, reading: Reading, rulebook: Rulebook) -> Iterator[Claim]:
    """Ordering a latte is a wish for coffee. Disliking one, or a sister's having one, is not."""
    others = [c for c in reading.claims if c.about != "user" or c.attribute != "likes"]
    for category, members in rulebook.schema.categories.items():
        for start, end in filter(None, (find_word(text, member) for member in members)):
            taken = any(claim.start < end and start < claim.end for claim in others)
            if not taken and is_asserted(text, start, end):
                found = Entity(WANTS, category, start, end, _OWN_CONFIDENCE)
                yield _claim(found, Shape("preference", many=True), f"categories.{category}")
                break


def _claim(found: Entity, shape: Shape, rule: str) -> Claim:
    return Claim(
        found.type,
        found.value,
        found.start,
        found.end,
        rule,
        confidence=found.confidence,
        **shape._asdict(),
    )


def _own_intent(text: str, rulebook: Rulebook) -> Intent | None:
    for name, patterns in rulebook.schema.intents.items():
        for start, end in (span for pattern in patterns for span in spans(pattern, text)):
            return Intent(name, start, end, _OWN_CONFIDENCE)
    return None
