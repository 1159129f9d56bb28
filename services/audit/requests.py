"""The part of a receipt that holds the caller's own words."""

from typing import Any

from pydantic import BaseModel, Field

from afterlog.services.retrieval.receipts import REDACTED
from afterlog.streams.events.receipts import ReadServed
from afterlog.streams.ids import is_implicit_session
from afterlog.streams.journal import Journal
from afterlog.streams.sealing import Envelope, open_text
from afterlog.streams.times import to_micros


class Request(BaseModel):
    session: str | None = None
    query: str | None = None
    arguments: dict[str, Any] = Field(default_factory=dict)
    salt: str | None = None
    """For the digest of what was served. It goes with the read's own session."""
    redacted: bool = False


async def open_request(journal: Journal, envelope: Envelope, served: ReadServed) -> Request:
    text = open_text(served.request, await journal.keyring.for_opening(served.request.keys))
    if text is None:
        return Request(session=REDACTED, query=REDACTED, redacted=True)
    request = Request.model_validate_json(text)
    if not _may_quote_what_was_erased(journal, envelope, served):
        return request
    query = request.query and REDACTED
    return Request(session=request.session, query=query, salt=request.salt, redacted=True)


def _may_quote_what_was_erased(journal: Journal, envelope: Envelope, served: ReadServed) -> bool:
    """A query is often the customer's last message. One with no session may be any session's.

    The message may also be in a linked visitor's half of the same session.
    """
    own, session = envelope.subject_hash, served.read_session
    return any(
        (whose == own and is_implicit_session(session))
        or journal.secret.session_hash(whose, session) in request.erased.session_hashes
        for whose in (own, *(head.subject_hash for head in served.included))
        for request in journal.erasures.requests.get(whose, ())
        if request.reason == "request" and to_micros(request.at) >= envelope.header.recorded_us
    )
