"""Where a subject's fact has been copied to, so that erasure can follow it."""

from afterlog.streams.events.base import Note


class FactShared(Note):
    type = "fact-shared"

    evidence: list[str]
    """The ids of all that the fact was made from."""
    to: str
    to_session: str
    """The copy is alone in this session, so it has a key of its own to destroy."""


class FactCopied(Note):
    """Beside the copy, in its session: what it was made from, as an erasure would name it."""

    type = "fact-copied"

    session: str
    subject_hashes: list[str]
    key_ids: list[str]
    marks: list[str]
