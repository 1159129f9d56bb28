"""How a visitor's memory comes to be joined to a customer's, and parted from it again.

The visitor's own log decides, so two processes cannot give one visitor to two customers. The
customer's log only lists where to look. Each side names the other by its hash, so that erasing
one leaves its id nowhere.
"""

from pydantic import BaseModel

from afterlog.streams.events.base import Note


class VisitorListed(Note):
    """In the customer's log. A link that is not listed there has no effect."""

    type = "visitor-listed"

    link: str
    visitor_hash: str


class VisitorsDelisted(Note):
    """In the customer's log: these links are over, so reads need not look."""

    type = "visitors-delisted"
    despite_opt_out = True

    links: list[str]


class LinkProposed(Note):
    """In the visitor's log, as are the rest. Its id is the link's."""

    type = "link-proposed"

    customer_hash: str
    session_hashes: list[str]
    """The visitor's sessions that it joins, with what follows until they end or go idle."""
    whole: bool
    """Whether it also joins what the visitor holds by now in no session."""


class LinkMade(Note):
    """Void if the proposal was withdrawn, or the visitor is another customer's by now."""

    type = "link-made"

    link: str


class LinksWithdrawn(Note):
    """Takes back proposals. One that has been made meanwhile stands."""

    type = "links-withdrawn"
    despite_opt_out = True

    links: list[str]


class LinksEnded(Note):
    type = "links-ended"
    despite_opt_out = True

    links: list[str]


class LinkedSessionEnded(Note):
    """The links in force take nothing more of this session."""

    type = "linked-session-ended"
    despite_opt_out = True

    session_hash: str


class LinkedFactsKept(Note):
    """The links in force also take these facts or documents, which an erasure has logged again."""

    type = "linked-facts-kept"

    facts: list[str]


class LinkedSource(BaseModel):
    """In a receipt: something that was served as the customer's, and is in a visitor's log."""

    id: str
    subject_hash: str
    logged_as: str | None = None
    """Its id there, if it was served under another."""
