"""What the rules are given, and what they give back."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from afterlog.streams.events.readings import Marks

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
