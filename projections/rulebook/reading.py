"""Reads a turn with the built-in rules, and then with the tenant's own patterns and examples."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from afterlog.projections.extraction.labels import VALUES, label_of
from afterlog.projections.extraction.learned import CONFIDENCE, OVERRULING, SURE, as_unsure, overlap
from afterlog.projections.extraction.marked_values import value_of
from afterlog.projections.extraction.model import Claim, Dialogue, Entity, Intent, Reading, Turn
from afterlog.projections.extraction.order_status import PREFIXES, about_of
from afterlog.projections.extraction.reader import is_a_relatives, is_asserted, read_turn
from afterlog.projections.facts.retractions import LIKE_RULE, MARKED_RULE
from afterlog.projections.facts.values import find_word, find_words, value_key
from afterlog.projections.kinds import kind_of
from afterlog.projections.rulebook.rulebook import Rulebook, Shape
from afterlog.projections.rulebook.schema import Schema, spans
from afterlog.projections.rulebook.teaching import TAUGHT, WRONG
from afterlog.streams.events.messages import Mark

WANTS = "wants"
"""The attribute of a wish that is kept only because it goes against a preference or constraint."""

OWN = "attributes."
"""Starts the label of a mark, and the rule of a claim, that is of a tenant's own attribute."""
OWN_RULES = (OWN, "entities.", "categories.")

SURELY_WRONG = 0.85
"""How like a counter-example a turn must be for its fact to be dropped, and not only doubted."""

_OWN_CONFIDENCE = 0.9
_IDENTIFIER = Shape("identifier", 7, many=True)


def read(turn: Turn, dialogue: Dialogue, rulebook: Rulebook) -> Reading:
    return read_turn(turn, dialogue, addition=partial(_with_tenants_own, rulebook))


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


def _with_tenants_own(rulebook: Rulebook, turn: Turn, reading: Reading) -> Reading:
    reading = _with_own_rules(rulebook, turn, reading)
    marks = turn.marks.marks if turn.marks else ()
    taught = [mark for mark in marks if mark.label.startswith((TAUGHT, WRONG))]
    return _with_teaching(rulebook, turn, reading, taught) if taught else reading


def _with_own_rules(rulebook: Rulebook, turn: Turn, reading: Reading) -> Reading:
    schema = rulebook.schema
    if schema.entities:
        reading = _with_own_entities(reading, turn.text, rulebook)
    if turn.role != "user":
        return reading
    if schema.attributes or schema.categories:
        own = list(_own_claims(turn, rulebook))
        # Where the model took a tenant's word for something else, the tenant knows better.
        kept = (
            claim
            for claim in reading.claims
            if not (_is_guess_at(claim, own) or _is_matched(claim, own, rulebook))
        )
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
    marks = turn.marks.marks if turn.marks and rulebook.has_rules_of(turn.marks.edition) else []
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
        elif meant := _as_meant(claim, mark, turn):
            yield meant


def _as_meant(claim: Claim, mark: Mark, turn: Turn) -> Claim | None:
    """None if it is someone else's, asked about or wished for."""
    if mark.other < 0.5 and mark.stance == "yes" and _may_be_asserted(turn, mark):
        return replace(claim, correction=mark.fix >= 0.5)
    if mark.other < 0.5 and mark.stance == "no" and mark.stance_sure >= OVERRULING:
        return replace(claim, ends=True, unsure=kind_of(claim).is_critical)
    return None


def _with_teaching(rulebook: Rulebook, turn: Turn, reading: Reading, marks: list[Mark]) -> Reading:
    """What a person has marked comes last, and so has the last word."""
    claims = list(reading.claims)
    for mark in sorted(marks, key=lambda each: (each.by_person, each.label.startswith(WRONG))):
        attribute = mark.label.partition(".")[2]
        same = [c for c in claims if rulebook.attribute(c.attribute) == attribute]
        if mark.label.startswith(WRONG):
            doubted = (_doubted(c, mark) if c in same and overlap(c, mark) else c for c in claims)
            claims = list(filter(None, doubted))
        elif claim := _taught_claim(rulebook, turn, reading, mark):
            add = _with_marked if mark.by_person else _with_like
            claims = add(claims, same, claim)
    return replace(reading, claims=tuple(claims))


def _taught_claim(rulebook: Rulebook, turn: Turn, reading: Reading, mark: Mark) -> Claim | None:
    attribute, words = mark.label.removeprefix(TAUGHT), turn.text[mark.start : mark.end]
    value: str | None = " ".join(words.split())
    if attribute != "detail" and label_of(attribute) in VALUES:
        language = turn.marks.language if turn.marks else ""
        usual = value_of(label_of(attribute), words, turn.at, language)
        value = usual or (value if mark.by_person else None)
    if not value:
        return None
    confidence, rule = (_OWN_CONFIDENCE, MARKED_RULE) if mark.by_person else (CONFIDENCE, LIKE_RULE)
    taught = None if rulebook.knows(attribute) else Shape(mark.kind, many=mark.many)
    found = Entity(attribute, value, mark.start, mark.end, confidence)
    claim = _claim(found, rulebook.shape(attribute, taught), rule)
    if kind_of(claim).is_task:
        claim = replace(claim, state="open")
    elif attribute == "status":
        things = (about_of(each) for each in reading.entities if each.type in PREFIXES)
        claim = replace(claim, about=next(things, "thing:order"))
    return claim if mark.by_person else _as_meant(claim, mark, turn)


def _with_marked(claims: list[Claim], same: list[Claim], marked: Claim) -> list[Claim]:
    """If the words were read as that attribute anyway, that reading knows more, such as whose."""
    read = (c for c in same if (c.start, c.end) == (marked.start, marked.end) and not c.ends)
    if known := next(read, None):
        is_taught = known.rule == LIKE_RULE or known.unsure
        sure = replace(known, unsure=False, confidence=marked.confidence, rule=marked.rule)
        marked = sure if is_taught else known

    def gives_way(claim: Claim) -> bool:
        is_those_words = value_key(claim.value) == value_key(marked.value) or (
            (claim.start, claim.end) == (marked.start, marked.end)
        )
        is_other = is_those_words and claim.rule != MARKED_RULE and not kind_of(claim).is_action
        return overlap(claim, marked) and (claim in same or is_other)

    return [*(claim for claim in claims if not gives_way(claim)), marked]


def _with_like(claims: list[Claim], same: list[Claim], like: Claim) -> list[Claim]:
    """A likeness fills a gap or settles a doubt. It overrules nothing but the model's guess."""
    rivals = [c for c in same if overlap(c, like) or not (like.many or c.ends or like.ends)]
    if any(not c.unsure or c.ends or c.about != like.about for c in rivals):
        return claims
    guesses = [c for c in claims if _is_guess_at(c, [like]) and not kind_of(c).is_critical]
    return [*(claim for claim in claims if claim not in (*rivals, *guesses)), like]


def _doubted(claim: Claim, mark: Mark) -> Claim | None:
    """A likeness alone never drops a constraint."""
    if mark.by_person:
        return None
    if claim.ends:
        return claim
    if mark.sure >= SURELY_WRONG and not kind_of(claim).is_critical:
        return None
    return as_unsure(claim)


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
    return is_guess and any(overlap(claim, each) for each in own)


def _is_matched(claim: Claim, own: list[Claim], rulebook: Rulebook) -> bool:
    """A clause that ends in a match of the tenant's pattern states that value, and no problem."""
    matched = (each for each in own if rulebook.rule(each.attribute).patterns)
    return claim.rule == "reader.problem" and any(m.start < claim.end <= m.end for m in matched)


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
