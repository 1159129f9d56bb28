"""Messages as they were given, and what the learned reader made of them."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field

from afterlog.api.chat_formats import RENDERING
from afterlog.streams.events.base import UPCASTS, Event, Note, Part, Payload


class LoggedMessage(BaseModel):
    id: str
    at: datetime
    message: dict[str, Any]
    rendering: int = RENDERING
    reading: str | None = None
    """Its `readings.Marks` as JSON, if the learned reader saw it before it was logged."""


class MessagesAdded(Event):
    type = "messages"
    version = 2

    session: str
    messages: list[LoggedMessage]

    def unique_ids(self) -> list[str]:
        return [message.id for message in self.messages]

    def sealed_apart(self) -> list[Part]:
        return [(["messages", n], [message.id]) for n, message in enumerate(self.messages)]

    blank: ClassVar[Payload] = {"id": "", "at": "1970-01-01T00:00:00Z", "message": {}}


def _with_first_rendering(payload: Payload) -> Payload:
    return payload | {"messages": [each | {"rendering": 1} for each in payload["messages"]]}


UPCASTS[MessagesAdded.type, 1] = _with_first_rendering


# What the learned reader made of a turn. A model's output can differ between processors, so it is
# logged, and the fold never calls the model.


class Mark(BaseModel):
    """Some words of a turn, and what they are. It holds none of the words themselves."""

    model_config = ConfigDict(frozen=True)

    start: int
    end: int
    label: str
    sure: float
    """That these words, cut so, have this label."""
    found: float = 1
    """That these words, cut so, have any label."""
    stance: str = "yes"
    """yes, no, maybe, done, offer or ask."""
    stance_sure: float = 1
    other: float = 0
    """That it is someone else's."""
    fix: float = 0
    """That it corrects an earlier value."""
    bare: float = 0
    """That only an earlier turn can say what it is a value of."""
    also: list[str] = Field(default_factory=list)
    """The other labels that it may have."""
    kind: str = ""
    many: bool = False
    """These two are of an attribute that the tenant has taught, which the fold does not know."""
    by_person: bool = False
    """Someone has marked these very words."""


class Marks(BaseModel):
    """The reading of one turn. It draws on no other turn."""

    edition: str = ""
    """Of the rules that it was made for: a reader is shown a tenant's own examples."""
    reader: str = ""
    """The version of the model."""
    marks: list[Mark] = Field(default_factory=list)
    language: str = ""
    """The nearest of those that the model was trained in, if the turn shows it."""
    intent: str = ""
    intent_sure: float = 0

    def encode(self) -> str:
        """It starts with the edition."""
        return self.model_dump_json(exclude_defaults=True)

    def moved(self, place: Callable[[int, int], tuple[int, int]]) -> "Marks":
        """With the same words' places in another form of the text."""
        spans = ((mark, *place(mark.start, mark.end)) for mark in self.marks)
        marks = [m.model_copy(update={"start": a, "end": b}) for m, a, b in spans if a < b]
        return self.model_copy(update={"marks": marks})

    def within(self, start: int, end: int) -> "Marks":
        """Of one stretch of the text."""
        return self.moved(lambda a, b: (a - start, b - start) if start <= a < end else (0, 0))


class ReadClaim(BaseModel):
    claim: dict[str, Any]
    """The fields of an `extraction.model.Claim`."""
    sources: list[str] = Field(default_factory=list)
    """The earlier turns that it took a value from. It is erased with any of them."""
    fact: str | None = None
    """The id of its statement, if that has a value which the turn itself does not give."""


class TurnRead(BaseModel):
    """All that a turn claims. It takes the place of what was read from the turn before."""

    id: str
    role: str
    at: datetime
    claims: list[ReadClaim]
    confirmations: list[str] = Field(default_factory=list)
    """The ids of those on the turn that the reader knew of."""


class TurnsRead(Event):
    """The reading of turns that were logged without one, as an import's are.

    It is sealed under those turns' own key, so it cannot outlast them.
    """

    type = "turns-read"

    session: str
    id: str
    at: datetime
    """When the last of the turns was said."""
    edition: str
    reader: str
    through: tuple[int, int]
    """The seq and place in its record of the last turn under this key that has been read."""
    turns: list[TurnRead]
    """Those whose claims have changed."""
    after: int = 0
    """The seq of the last reading under this key and other teaching that the reader knew of."""

    def unique_ids(self) -> list[str]:
        return [self.id]

    def sealed_apart(self) -> list[Part]:
        return [
            (["turns", t, "claims", c], [turn.id, *claim.sources, *filter(None, [claim.fact])])
            for t, turn in enumerate(self.turns)
            for c, claim in enumerate(turn.claims)
        ]

    blank: ClassVar[Payload] = {"claim": {}}


class ReadThrough(Note):
    """What the fold files of a `TurnsRead`. It is never logged."""

    type = "read-through"

    edition: str
    through: tuple[int, int]
    after: int = 0
