"""Joining a visitor's memory to a customer's, and handing a conversation over."""

from datetime import datetime
from typing import Annotated, Generic, Self

from pydantic import Field, model_validator

from afterlog.api.arguments import argument
from afterlog.api.base import (
    Access,
    Actor,
    Call,
    Including,
    Listing,
    R,
    Read,
    Result,
    Retriable,
    Served,
)
from afterlog.api.ids import Id, Text
from afterlog.api.recall import Item, Omission
from afterlog.api.sessions import Transfer
from afterlog.api.times import When

DEFAULT_BRIEF_BUDGET = 1000


class Link(Result):
    visitor: str
    user: str
    """Whom the visitor is linked to. In a chain, that may be another visitor."""
    linked_at: datetime
    by: Actor
    sessions: list[str]
    """The visitor's sessions that are part of the customer's history."""


class Linking(Retriable, Call[R], Generic[R]):
    access = Access.WRITE

    visitor: Id = argument(kw_only=False)
    """The `user` id under which the anonymous conversation was written."""
    user: Id
    """The customer."""


class LinkVisitor(Linking[Link]):
    """Joins an anonymous user's memory to a customer's, so that the customer has one history.

    It takes the visitor's sessions so far, or only the one given, with whatever is written to them
    later. The visitor's id never reads the customer's memory.
    """

    name = "link"

    session: Id | None = None
    """Joins only this session of the visitor's, as on a device that several people use."""


class Unlinked(Result):
    was_linked: bool


class UnlinkVisitor(Linking[Unlinked]):
    """Undoes a link. Each keeps what was written under its own id."""

    name = "unlink"


class ListLinks(Read[Listing[Link]]):
    """The visitors that are linked to a customer, directly or through one another."""

    name = "links"
    needs_facts = False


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

    session: Id | None = None
    """By default the latest."""
    budget: int = argument(default=DEFAULT_BRIEF_BUDGET, ge=1)
    """The most tokens that the brief may hold."""
    tokenizer: Id | None = None
    """What the budget counts: `o200k_base`, `cl100k_base` or `characters`."""


class Handover(Retriable, ReadBrief):
    """Logs the transfer of a session to another bot or to a human, and gives them a brief.

    The brief holds the goal, open promises and requests with who made them, what has been verified,
    and what was tried. `include` names policies to check it against, beside the default ones.
    """

    name = "handover"
    access = Access.WRITE

    to: Id = argument(kw_only=False)
    """Who takes over: an agent, a person or a queue."""
    reason: Annotated[Text, Field(min_length=1, max_length=4000)] = argument(kw_only=False)
    """Why."""
    now: When = argument(default=None)
    """When it is handed over. By default the clock."""
    known_at: When = argument(default=None, init=False)
    record: bool = argument(default=True, init=False)

    @model_validator(mode="after")
    def _is_in_the_present(self) -> Self:
        if self.known_at:
            raise ValueError("a handover cannot have known_at. For a past brief, call brief")
        return self
