"""What the rules are given, and what they give back."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from afterlog.projections.extraction.patterns import word_set
from afterlog.streams.events.messages import Marks

Dialogue = dict[str, Any]
"""What the rules carry from one turn of a session to the next, such as the agent's open question.

It starts empty and is stored with every record, so it is small plain JSON. It is never changed in
place.
"""

SPEAKERS = ("user", "assistant")
"""The roles whose turns can make claims."""

MOST_CLAIMS = 64
"""Of one turn. One with more is a pasted document, and not someone speaking of themselves."""


@dataclass(frozen=True, slots=True)
class Turn:
    """One message, reduced to what the rules read."""

    role: str
    text: str
    at: datetime
    """With the speaker's own UTC offset."""
    marks: Marks | None = None
    """What the learned reader made of it, if it has read it."""


@dataclass(frozen=True, slots=True)
class Entity:
    """A typed value, and the characters of the turn's text that spell it."""

    type: str
    value: str
    start: int
    end: int
    confidence: float


@dataclass(frozen=True, slots=True)
class Claim:
    """Something a turn says is so, and the characters of its text that say it."""

    attribute: str
    value: str
    start: int
    end: int
    rule: str
    about: str = "user"
    kind: str = "identifier"
    many: bool = False
    """Whether the attribute holds several values at once. If not, a new one replaces the old."""
    confidence: float = 1.0
    importance: int = 5
    opposes: str = ""
    """An attribute that cannot hold the same value at once, as `likes` is to `dislikes`."""
    ends: bool = False
    """It says that the value no longer holds. An empty value stands for any."""
    correction: bool = False
    """It says outright that an earlier value was wrong or has changed."""
    valid_from: datetime | None = None
    """When it became so, if the turn says."""
    state: str = ""
    """Of a request or commitment: open, approved, fulfilled, refused or revoked.

    A later claim with the same `about`, `attribute` and `value` moves it on.
    """
    due: datetime | None = None
    details: tuple[tuple[str, str], ...] = ()
    """Such as a refund's amount, currency and order."""
    unsure: bool = False
    """The learned reader is not sure of it, so it waits for confirmation."""


@dataclass(frozen=True, slots=True)
class Intent:
    """What the user has come for, and the characters of the turn's text that show it."""

    name: str
    start: int
    end: int
    confidence: float


@dataclass(frozen=True, slots=True)
class Reading:
    """All that the rules found in one turn."""

    dialogue: Dialogue
    entities: tuple[Entity, ...] = ()
    claims: tuple[Claim, ...] = ()
    intent: Intent | None = None


def carrying(dialogue: Dialogue, key: str, value: object) -> Dialogue:
    """An empty value takes the key out, which keeps the stored dialogue small."""
    if value:
        return dialogue if dialogue.get(key) == value else dialogue | {key: value}
    if key in dialogue:
        return {other: kept for other, kept in dialogue.items() if other != key}
    return dialogue


class Attribute(NamedTuple):
    kind: str
    importance: int
    many: bool = False
    opposes: str = ""


def _each(names: str, attribute: Attribute) -> dict[str, Attribute]:
    return dict.fromkeys(names.split(), attribute)


WOMEN = word_set("wife girlfriend mother sister daughter grandmother granddaughter aunt niece")
MEN = word_set("husband boyfriend father brother son grandfather grandson uncle nephew")
_PETS = "dog cat rabbit bird horse hamster"
_ONE_OF_A_KIND = "wife husband spouse partner girlfriend boyfriend fiance mother father boss"
_ONE_OF_SEVERAL = (
    "parents sister brother son daughter child "
    "grandmother grandfather grandson granddaughter aunt uncle "
    "cousin niece nephew mother_in_law father_in_law friend colleague roommate neighbour doctor "
    "teacher assistant landlord"
)

ATTRIBUTES: dict[str, Attribute] = {
    **_each(
        "order_id ticket_id tracking_id booking_id loyalty_id",
        Attribute("identifier", 7, many=True),
    ),
    **_each("email phone account_id username", Attribute("identifier", 7)),
    "name": Attribute("profile", 8),
    "address": Attribute("profile", 7),
    **_each("home employer job membership", Attribute("profile", 6)),
    **_each("hometown school age birthday language postcode", Attribute("profile", 5)),
    **_each("size shoe_size", Attribute("profile", 5)),
    **_each("owns pet hobby speaks", Attribute("profile", 4, many=True)),
    "likes": Attribute("preference", 5, many=True, opposes="dislikes"),
    "dislikes": Attribute("preference", 5, many=True, opposes="likes"),
    **_each("budget budget_per_person", Attribute("preference", 6)),
    **_each("seat meal", Attribute("preference", 6)),
    "contact_channel": Attribute("preference", 7, opposes="refused_channel"),
    "refused_channel": Attribute("preference", 7, many=True, opposes="contact_channel"),
    "allergy": Attribute("constraint", 10, many=True),
    **_each("condition diet", Attribute("constraint", 9, many=True)),
    **_each("avoids requires", Attribute("constraint", 8, many=True)),
    **_each(_ONE_OF_A_KIND, Attribute("relation", 6)),
    **_each(f"{_ONE_OF_SEVERAL} {_PETS}", Attribute("relation", 6, many=True)),
    "status": Attribute("state", 6),
    "problem": Attribute("state", 6, many=True),
    "warranty": Attribute("state", 5),
    "request": Attribute("request", 7, many=True),
    "commitment": Attribute("commitment", 8, many=True),
    "authorisation": Attribute("authorisation", 8, many=True),
}


SINCE = dict.fromkeys(
    ("booking_id", "loyalty_id", "seat", "meal", "contact_channel", "refused_channel", "problem"), 3
)
"""The version of the rules that added each. What an application stored under such a name keeps
its kind and lifetime in an earlier generation."""


def described(claim: Claim) -> Claim:
    """The claim with all that follows from its attribute."""
    kind, importance, many, opposes = ATTRIBUTES[claim.attribute]
    return replace(claim, kind=kind, importance=importance, many=many, opposes=opposes)
