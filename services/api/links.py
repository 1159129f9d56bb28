"""Joining a visitor's memory to a customer's."""

from datetime import datetime
from typing import Generic

from afterlog.services.api.base import Access, Call, R, Result, Retriable
from afterlog.services.api.reading import Listing, Read
from afterlog.streams.events import Actor
from afterlog.streams.ids import Id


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

    visitor: Id
    """The `user` id under which the anonymous conversation was written."""
    user: Id


class LinkVisitor(Linking[Link]):
    """Joins an anonymous user's memory to a customer's, so that the customer has one history."""

    name = "link"
    result = Link

    session: Id | None = None
    """Joins only this session of the visitor's, as on a device that several people use."""


class Unlinked(Result):
    was_linked: bool


class UnlinkVisitor(Linking[Unlinked]):
    """Undoes a link. Each keeps what was written under its own id."""

    name = "unlink"
    result = Unlinked


class ListLinks(Read[Listing[Link]]):
    """The visitors that are linked to a customer, directly or through one another."""

    name = "links"
    result = Listing[Link]
    needs_facts = False
