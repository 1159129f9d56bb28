"""The logged record of what one read handed to an agent. These shapes are the stored format.

A receipt holds no customer's text under its own key. It points into logged events, or carries
text sealed under the keys of the items that it came from, so every erasure reaches it.
"""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from afterlog.api.recall import OmittedItem
from afterlog.errors import InvalidInputError
from afterlog.streams.events.base import UPCASTS, Event, SealedText
from afterlog.streams.events.links import LinkedSource


class Span(BaseModel):
    """Characters of a logged message."""

    source: str
    field: Literal["text", "name"] | None = None
    """The message's text, unless given."""
    start: int | None = None
    end: int | None = None
    quoted: bool | None = None
    """Whether line breaks were escaped."""


class Derived(BaseModel):
    """Text made from events, such as a fact's value. It is redacted once any source is gone."""

    sources: list[str]
    sealed: SealedText


class Grouped(BaseModel):
    """The same, but sealed together with the receipt's other such text under the same keys."""

    sources: list[str]
    text: tuple[int, int]
    """Which of the receipt's `texts` holds it, and its place there."""


Piece = str | Span | Grouped | Derived
"""A plain string is Afterlog's own wording: a heading, a date, a separator."""


class Cuts(BaseModel):
    """What was withheld of a logged row: a start, an end, and Afterlog's words in their place."""

    source: str
    text: Sequence[tuple[int, int, str]] | None = None
    """None where the text is made from the body."""
    name: Sequence[tuple[int, int, str]] = ()
    body: Sequence[tuple[int, int, str]] = ()


class ServedItem(BaseModel):
    """One thing that was served, or with no id, the wording between such things."""

    pieces: list[Annotated[Piece, Field(union_mode="left_to_right")]]
    id: str | None = None
    kind: str | None = None
    section: str | None = None
    score: float | None = None
    subject_hash: str | None = None
    """Given when it came from another subject than the one read."""
    content: list[int] | None = None
    """For a turn that was not passed on as logged, the pieces that its chat message holds."""
    linked: list[LinkedSource] | None = None
    """Those of its ids that are in a linked visitor's log."""
    cuts: list[Cuts] | None = None
    """Its spans are of the rows as these leave them."""


class IncludedHead(BaseModel):
    """Another subject that the read saw, and how far its chain had come."""

    subject_hash: str
    seq: int
    chain: str


class ReadServed(Event):
    type = "receipt"
    version = 2
    despite_opt_out = True

    call: str
    read_session: str
    """The read's own session. The event itself is sealed under the subject's key."""
    request: SealedText
    """The session and the digest's salt, as JSON, under the read's session's key.

    Without `asked`, it has the query and the other arguments too.
    """
    asked: SealedText | None = None
    """The query and the other arguments, as the items `QUERIES` and `digest` of the same key."""
    generation: int
    now: datetime
    known_at: datetime | None = None
    head_seq: int
    head_chain: str
    included: list[IncludedHead] = Field(default_factory=list)
    stale: bool = False
    digest: str
    """Of the whole text, so that a replay can prove that it is exact."""
    items: list[ServedItem]
    omitted: list[OmittedItem] = Field(default_factory=list)
    tokens: dict[str, int] = Field(default_factory=dict)
    """For a context, by section."""
    texts: list[SealedText] = Field(default_factory=list)
    """Each is a JSON list of what `Grouped` pieces say. Of several records, the last has them."""
    withheld: list[str] = Field(default_factory=list)
    """The sensitive classes of which something was kept from the reader."""
    screened_for: list[str] = Field(default_factory=list)
    """A digest of each class that the reader was not allowed, as it was then defined."""
    earlier_parts: list[str] = Field(default_factory=list)
    """Records that hold the first items, when there were too many for one."""
    later_parts: int = 0
    """How many records follow this one. The read was answered only if the last was logged."""


UPCASTS[ReadServed.type, 1] = dict  # It differs only in having no `Grouped` pieces.

QUERIES = "al_q"
"""The item that all the queries under one key are destroyed with."""

_RECEIPT = re.compile("al_r_([0-9a-f]{32})_([0-9a-f]{24})")


def receipt_for(subject_hash: str, record_id: str) -> str:
    return f"al_r_{subject_hash}_{record_id}"


def parse_receipt(receipt: str) -> tuple[str, str]:
    """The subject's hash and the record's id."""
    match = _RECEIPT.fullmatch(receipt.strip())
    if match is None:
        raise InvalidInputError(
            "receipt must be the al_r_… string that a read gave, whole. replay also takes a "
            "reply's id, as message= (--message), with its user"
        )
    return match[1], match[2]
