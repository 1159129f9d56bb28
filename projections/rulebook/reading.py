"""Reads a turn with the built-in rules, and then with the tenant's own patterns."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from afterlog.projections.extraction.learned import CONFIDENCE, OVERRULING, SURE
from afterlog.projections.extraction.model import Claim, Dialogue, Entity, Intent, Reading, Turn
from afterlog.projections.extraction.reader import is_a_relatives, is_asserted, read_turn
from afterlog.projections.facts.kinds import kind_of
from afterlog.projections.facts.values import find_word, find_words
from afterlog.projections.rulebook.rulebook import Rulebook, Shape
from afterlog.projections.rulebook.schema import Schema, spans
from afterlog.streams.events.messages import Mark

WANTS = "wants"
"""The attribute of a wish that is kept only because it goes against a preference or constraint."""

OWN = "attributes."
"""Starts the label of a mark, and the rule of a claim, that is of a tenant's own attribute."""
OWN_RULES = (OWN, "entities.", "categories.")

_OWN_CONFIDENCE = 0.9
_IDENTIFIER = Shape("identifier", 7, many=True)


def read(turn: Turn, dialogue: Dialogue, rulebook: Rulebook) -> Reading:
    return read_turn(turn, dialogue, addition=partial(_with_own_rules, rulebook))


def own_matches(text: str, schema: Schema) -> Iterator[Entity]:
    """Where a pattern or a listed value stands, asserted or not."""
    for name, rule in schema.attributes.items():
        for start, end in (span for pattern in rule.patterns for span in spans(pattern, text)):
            yield Entity(name, text[start:end], start, end, _OWN_CONFIDENCE)
        taken: list[tuple[int, int]] = []
        for value in sorted(rule.values, key=len, reverse=True):
            for start, end in find_words(text, value):
                if all(end <= first or last <= start for first, last in taken):
                    taken.append((start, end))
                    yield Entity(name, value, start, end, _OWN_CONFIDENCE)


def _with_own_rules(rulebook: Rulebook, turn: Turn, reading: Reading) -> Reading:
    schema = rulebook.schema
    if schema.entities:
        reading = _with_own_entities(reading, turn.text, rulebook)
    if turn.role != "user":
        return reading
    if schema.attributes or schema.categories:
        own = list(_own_claims(turn, rulebook))
        # Where the model took a tenant's word for something else, the tenant knows better.
        kept = (c for c in reading.claims if not _is_guess_at(c, own))
        reading = replace(reading, claims=(*kept, *own, *_wishes(turn.text, reading, rulebook)))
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

    claims = [
        claim for claim in reading.claims if not kind_of(claim).is_identifier or is_clear(claim)
    ]
    for entity in own:
        if rulebook.schema.entities[entity.type].fact:
            shape = rulebook.shape(
                entity.type, None if rulebook.knows(entity.type) else _IDENTIFIER
            )
            claims.append(_claim(entity, shape, f"entities.{entity.type}"))
    entities = (*filter(is_clear, reading.entities), *own)
    return replace(reading, entities=entities, claims=tuple(claims))


def _own_claims(turn: Turn, rulebook: Rulebook) -> Iterator[Claim]:
    marks = turn.marks.marks if turn.marks and turn.marks.edition == rulebook.edition else []
    found = {(e.type, e.start, e.end): e for e in own_matches(turn.text, rulebook.schema)}
    judged = {
        (m.label.removeprefix(OWN), m.start, m.end): m for m in marks if m.label.startswith(OWN)
    }
    for (name, start, end), like in judged.items():
        if like.sure and not any(n == name and a < end and start < b for n, a, b in found):
            found[name, start, end] = Entity(name, turn.text[start:end], start, end, CONFIDENCE)
    for place, entity in found.items():
        claim = _claim(entity, rulebook.shape(entity.type), OWN + entity.type)
        if not (mark := judged.get(place)):
            if is_asserted(turn.text, *place[1:]) and not is_a_relatives(turn.text, entity.start):
                yield claim
        elif mark.other < 0.5 and mark.stance == "yes" and _may_be_asserted(turn, mark):
            yield replace(claim, correction=mark.fix >= 0.5)
        elif mark.other < 0.5 and mark.stance == "no" and mark.stance_sure >= OVERRULING:
            yield replace(claim, ends=True, unsure=kind_of(claim).is_critical)


def _may_be_asserted(turn: Turn, mark: Mark) -> bool:
    """The rules have their say too, in the languages that they know."""
    if mark.sure and mark.stance_sure * (1 - mark.other) < SURE:
        return False  # Only its likeness to the examples speaks for it.
    is_foreign = turn.marks and turn.marks.language not in ("", "en", "zh")
    return (
        bool(is_foreign)
        or mark.stance_sure >= OVERRULING
        or is_asserted(turn.text, mark.start, mark.end)
    )


def _is_guess_at(claim: Claim, own: list[Claim]) -> bool:
    is_guess = (
        claim.rule.startswith("reader.") and not claim.details and claim.attribute != "problem"
    )
    return is_guess and any(claim.start < each.end and each.start < claim.end for each in own)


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
