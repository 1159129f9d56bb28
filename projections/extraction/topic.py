"""Remembers the order under discussion, which later turns call "it" or "the parcel"."""

from typing import NamedTuple

from afterlog.projections.extraction.dialogue import carrying
from afterlog.projections.extraction.languages import language_of
from afterlog.projections.extraction.model import Dialogue, Entity
from afterlog.projections.extraction.passage import Passage
from afterlog.projections.extraction.patterns import compiled

PREFIXES = {"order_id": "order", "ticket_id": "ticket", "tracking_id": "parcel"}
_TOPIC = "topic"
_PRONOUN_TURNS = 3


class Topic(NamedTuple):
    about: str = ""
    turns_left: int = 0
    """For how many more of the user's turns a mere pronoun means it."""


def about_of(entity: Entity) -> str:
    return f"{PREFIXES[entity.type]}:{entity.value}"


def topic_of(passage: Passage, dialogue: Dialogue) -> Topic:
    """What earlier turns leave for this one, unless it names things of its own."""
    if _TOPIC not in dialogue or _named(passage):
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
