"""Keyed JSON that an application or a framework keeps with a subject."""

from afterlog.streams.events.base import Note

OWN_SESSION = "al_doc_"
"""Begins the session under which a document that was given none is sealed."""


class DocumentPut(Note):
    """One version of a document, or one part of a version that is too large for a record."""

    type = "document"

    session: str
    key: str
    text: str
    """The parts' texts together spell `{key: value}` in JSON. Receipts point into it."""
    put: str
    """The same in all parts of a version."""
    part: int = 0
    parts: int = 1
    replace: bool = True
    search_text: str | None = None
