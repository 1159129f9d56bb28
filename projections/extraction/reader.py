"""Reads one turn of a conversation with every family of rules."""

from afterlog.projections.extraction.addresses import find_addresses
from afterlog.projections.extraction.dealings.rule import read_agent_dealings, read_user_dealings
from afterlog.projections.extraction.folding import fold
from afterlog.projections.extraction.identifiers.rule import read_identifiers
from afterlog.projections.extraction.intents import IntentFinder, support_intent
from afterlog.projections.extraction.model import (
    MOST_CLAIMS,
    Claim,
    Dialogue,
    Entity,
    Reading,
    Turn,
)
from afterlog.projections.extraction.passage import Passage
from afterlog.projections.extraction.quantities import find_quantities
from afterlog.projections.extraction.statements.rule import note_questions, read_statements
from afterlog.projections.extraction.tables.syntax import Mood
from afterlog.projections.extraction.things import read_things
from afterlog.projections.extraction.topic import interrupted

RULES_VERSION = 2
"""Raise it whenever the rules' results change, so that stores can tell that they are behind."""


def read_turn(turn: Turn, dialogue: Dialogue, intents: IntentFinder | None = None) -> Reading:
    """What the turn says, and the dialogue to read the session's next turn with.

    `intents` replaces the default set of intents.
    """
    folded = fold(turn.text)
    identified = read_identifiers(turn, folded, dialogue)
    entities = _entities(turn, folded, identified.entities)
    passage = Passage(turn.text, folded, turn.at, entities)
    if turn.role == "assistant":
        dealt = read_agent_dealings(passage, note_questions(passage, identified.dialogue))
        return Reading(interrupted(passage, dealt.dialogue), entities, _distinct(dealt.claims))
    if turn.role != "user":
        return Reading(identified.dialogue, entities)
    stated = read_statements(passage, identified.dialogue)
    dealt = read_user_dealings(passage, stated.dialogue)
    things = read_things(passage, dealt.dialogue)
    claims = (*_meant(passage, identified.claims), *stated.claims, *things.claims)
    intent = intents(turn.text) if intents else support_intent(folded)
    return Reading(things.dialogue, entities, _distinct(claims + dealt.claims), intent)


def _entities(turn: Turn, folded: str, identifiers: tuple[Entity, ...]) -> tuple[Entity, ...]:
    """Where two overlap, an identifier goes before an address, and that before a quantity."""
    others = (*find_addresses(turn.text, folded), *find_quantities(turn.text, turn.at))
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
