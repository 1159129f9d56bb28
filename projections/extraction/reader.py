"""Reads one turn of a conversation with every family of rules."""

from collections.abc import Callable

from afterlog.projections.extraction.identifiers.rule import read_identifiers
from afterlog.projections.extraction.model import Claim, Dialogue, Entity, Reading, Turn

RULES_VERSION = 1
"""Raise it whenever the rules' results change, so that stores can tell that they are behind."""

Rule = Callable[[Turn, Dialogue], Reading]
"""Pure. It keeps its state under a key of its own in the dialogue, and passes the rest on."""

RULES: tuple[Rule, ...] = (read_identifiers,)


def read_turn(turn: Turn, dialogue: Dialogue) -> Reading:
    """What the turn says, and the dialogue to read the session's next turn with."""
    entities: tuple[Entity, ...] = ()
    claims: tuple[Claim, ...] = ()
    for rule in RULES:
        reading = rule(turn, dialogue)
        dialogue = reading.dialogue
        entities += reading.entities
        claims += reading.claims
    return Reading(dialogue, entities, claims)
