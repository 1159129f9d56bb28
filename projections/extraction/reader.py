"""Reads one turn of a conversation, with the rules and from the learned reader's marks."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from afterlog.projections.extraction import learned
from afterlog.projections.extraction.actions.rule import read_agent_dealings, read_user_dealings
from afterlog.projections.extraction.addresses import find_addresses
from afterlog.projections.extraction.corrected_ids import note_answered, note_bound, rebound
from afterlog.projections.extraction.identifiers.rule import read_identifiers
from afterlog.projections.extraction.labels import built_in
from afterlog.projections.extraction.languages import LANGUAGES, language_of
from afterlog.projections.extraction.model import (
    MOST_CLAIMS,
    SPEAKERS,
    Claim,
    Dialogue,
    Entity,
    Intent,
    Reading,
    Turn,
    carrying,
)
from afterlog.projections.extraction.order_status import interrupted, read_things
from afterlog.projections.extraction.passage import Passage, split_clauses
from afterlog.projections.extraction.patterns import compiled, fold
from afterlog.projections.extraction.quantities import find_quantities
from afterlog.projections.extraction.statements.rule import note_questions, read_statements
from afterlog.projections.extraction.table_forms import Mood
from afterlog.projections.extraction.zones import Zone, zones_of

RULES_VERSION = 3
"""Raise it whenever the rules' results change, so that stores can tell that they are behind."""


Found = TypeVar("Found", Entity, Claim, Intent)
Addition = Callable[[Turn, Reading], Reading]
"""Adds to what was read of a turn. Both are in terms of the writer's own words."""

_LANGUAGE = "language"
"""The last one that a turn of the session showed, unless the rules have a grammar for it."""
_INTENT_SURE = 0.7

INTENTS = tuple(dict.fromkeys(name for each in LANGUAGES for name, _ in each.intents.rows))

_READ = 1000
"""People say what they want near the start."""
_DENIAL_REACH = 40


def read_turn(turn: Turn, dialogue: Dialogue, addition: Addition | None = None) -> Reading:
    """What the turn says, and the dialogue to read the session's next turn with."""
    own, quoted = zones_of(turn.text) if turn.role in SPEAKERS else (Zone.of(turn.text), None)
    words = turn if own.text is turn.text else _in_zone(turn, own)
    reading = _read(words, dialogue)
    if addition:
        reading = addition(words, reading)
    if words is not turn:
        reading = _in_message(reading, own)
    if quoted:
        found = _in_message(_read(Turn("system", quoted.text, turn.at), {}), quoted).entities
        entities = sorted((*reading.entities, *found), key=lambda entity: entity.start)
        reading = replace(reading, entities=tuple(entities))
    return reading


def _read(turn: Turn, dialogue: Dialogue) -> Reading:
    folded, marks = fold(turn.text), built_in(turn.marks)
    language = (turn.marks and turn.marks.language) or dialogue.get(_LANGUAGE, "")
    identified = read_identifiers(turn, folded, dialogue, language)
    entities = _entities(turn, folded, identified.entities, language)
    if turn.role not in SPEAKERS:
        return Reading(identified.dialogue, entities)
    values = []
    if marks and turn.role == "user":
        values = learned.marked_values(marks, turn.text, turn.at, language, dialogue)
        entities = learned.with_marked_entities(entities, values)
    passage = Passage(turn, folded, entities, language)
    carried = carrying(identified.dialogue, _LANGUAGE, passage.is_foreign and language)
    if turn.role == "assistant":
        carried = note_questions(passage, carried)
        if turn.marks:
            carried = learned.note_asked(marks, folded, carried)
        dealt = read_agent_dealings(passage, carried)
        claims = (*learned.issued(passage, dialogue), *dealt.claims)
        carried = note_answered(claims, interrupted(passage, dealt.dialogue))
        return Reading(carried, entities, _distinct(claims))
    stated = read_statements(passage, carried)
    dealt = read_user_dealings(passage, stated.dialogue)
    things = read_things(passage, dealt.dialogue)
    claims = (*_meant(passage, identified.claims), *stated.claims, *things.claims)
    carried = things.dialogue
    if turn.marks:
        claims = tuple(learned.settled(passage, values, claims, dialogue))
        carried = learned.note_given(claims, passage, carried)
    claims += dealt.claims
    claims += tuple(rebound(claims, dialogue))
    return Reading(note_bound(claims, carried), entities, _distinct(claims), _intent(turn, passage))


def _intent(turn: Turn, passage: Passage) -> Intent | None:
    ruled, marks = None if passage.is_foreign else support_intent(passage.folded), turn.marks
    if ruled or not (marks and marks.intent and marks.intent_sure >= _INTENT_SURE):
        return ruled
    return Intent(marks.intent, 0, len(turn.text), min(marks.intent_sure, learned.CONFIDENCE))


def support_intent(folded: str) -> Intent | None:
    end = min(len(folded), _READ)
    language = language_of(folded, 0, end)
    wanted = [
        hit
        for hit in language.intents.find_all(folded, 0, end)
        if not compiled(language.syntax.denial).search(
            folded, max(0, hit.start - _DENIAL_REACH), hit.start
        )
    ]
    if not wanted:
        return None
    best = min(wanted, key=lambda hit: hit.row)
    alone = all(hit.meaning == best.meaning for hit in wanted)
    return Intent(best.meaning, best.start, best.end, 0.85 if alone else 0.7)


def _in_zone(turn: Turn, zone: Zone) -> Turn:
    marks = turn.marks and turn.marks.moved(zone.in_zone)
    return Turn(turn.role, zone.text, turn.at, marks)


def _in_message(reading: Reading, zone: Zone) -> Reading:
    def moved(found: Found) -> Found:
        start, end = zone.in_message(found.start, found.end)
        return replace(found, start=start, end=end)

    entities, claims = tuple(map(moved, reading.entities)), tuple(map(moved, reading.claims))
    return Reading(reading.dialogue, entities, claims, reading.intent and moved(reading.intent))


def _entities(
    turn: Turn, folded: str, identifiers: tuple[Entity, ...], language: str
) -> tuple[Entity, ...]:
    """Where two overlap, an identifier goes before an address, and that before a quantity."""
    others = (*find_addresses(turn.text, folded), *find_quantities(turn.text, turn.at, language))
    if not others:
        return identifiers
    taken = {position for entity in identifiers for position in range(entity.start, entity.end)}
    kept = list(identifiers)
    for entity in others:
        span = range(entity.start, entity.end)
        if taken.isdisjoint(span):
            taken.update(span)
            kept.append(entity)
    return tuple(sorted(kept, key=lambda entity: entity.start))


def _meant(passage: Passage, identifiers: tuple[Claim, ...]) -> tuple[Claim, ...]:
    """Leaves out the identifiers of a joke or a role play."""
    if not identifiers:
        return identifiers
    unmeant = {
        position
        for clause in passage.clauses
        if clause.mood in (Mood.JOKED, Mood.STAGED)
        for position in range(clause.start, clause.end)
    }
    return tuple(claim for claim in identifiers if claim.start not in unmeant)


def _distinct(claims: tuple[Claim, ...]) -> tuple[Claim, ...]:
    if len(claims) < 2:
        return claims
    first: dict[tuple[object, ...], Claim] = {}
    for claim in claims:
        said = (claim.about, claim.attribute, claim.value.casefold(), claim.ends, claim.state)
        first.setdefault(said, claim)
    return tuple(first.values())[:MOST_CLAIMS]


def roles_in(text: str) -> set[str]:
    """The canonical roles that the text mentions: "my mum" and 妈妈 are both `mother`."""
    folded = fold(text)
    return {
        role.meaning
        for language in LANGUAGES
        for role in language.people.roles.find_all(folded, 0, len(folded))
    }


def is_asserted(text: str, start: int, end: int) -> bool:
    """Whether the span is stated or ordered, and not asked, supposed, reported or denied."""
    folded = fold(text)
    for clause in split_clauses(folded):
        if clause.opening < end and start < clause.end:
            denial = compiled(clause.language.syntax.denial)
            return clause.mood is Mood.STATED and not denial.search(folded, clause.opening, start)
    return False


def is_a_relatives(text: str, place: int) -> bool:
    """Whether the clause names a relative before this place, as "my wife is on" does."""
    folded = fold(text)
    clause = next((each for each in split_clauses(folded) if place < each.end), None)
    return bool(clause and roles_in(text[clause.opening : place]))
