"""Handing a conversation to another bot or to a human, with a brief."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from afterlog.services.api.base import Access, Retriable
from afterlog.services.api.reading import Including, Read, Served
from afterlog.services.api.recall import Item, Omission
from afterlog.services.api.sessions import Transfer
from afterlog.streams.ids import Id, Text

DEFAULT_BRIEF_BUDGET = 1000


class HandoverBrief(Served):
    session: str
    handover: Transfer | None
    """The session's latest."""
    text: str
    tokens: int
    items: list[Item]
    """Their sections: handover, goal, promises, requests, verified, unverified, tried, recent."""
    omitted: list[Omission]

    def __str__(self) -> str:
        return self.text


class ReadBrief(Including, Read[HandoverBrief]):
    """What someone who takes a session over needs to know, within a budget."""

    name = "brief"
    result = HandoverBrief

    session: Id | None = None
    """By default the latest."""
    budget: int = Field(default=DEFAULT_BRIEF_BUDGET, ge=1)
    tokenizer: Id | None = None
    """What the budget counts: `o200k_base`, `cl100k_base` or `characters`."""


class Handover(Retriable, ReadBrief):
    """Logs the transfer of a session to another bot or to a human, and gives them a brief."""

    name = "handover"
    access = Access.WRITE

    to: Id
    """Who takes over: an agent, a person or a queue."""
    reason: Annotated[Text, Field(min_length=1, max_length=4000)]

    @model_validator(mode="after")
    def _is_in_the_present(self) -> Self:
        if self.known_at:
            raise ValueError("a handover cannot have known_at. For a past brief, call brief")
        return self
