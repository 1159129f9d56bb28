"""The feed of changes to facts."""

from typing import Literal

from pydantic import Field

from afterlog.services.api.base import Access, Call, Result, Subject
from afterlog.services.api.facts import Fact
from afterlog.streams.ids import Id, Text

LONGEST_WAIT = 20


class Change(Result):
    type: Literal["fact", "removed", "erased", "reset"]
    """What to do with a copy: store `fact`; drop the fact `id`; drop all facts of the subject,
    of which those that remain follow; or drop everything, as the feed starts over."""
    subject_hash: str | None = None
    """Stands for the subject, whose name an erasure may have taken."""
    id: str | None = None
    fact: Fact | None = None


class Changes(Result):
    changes: list[Change]
    cursor: str
    """Keep it once the changes have been dealt with, and give it to the next call."""


class ReadChanges(Call[Changes]):
    """How the tenant's facts, or one subject's, have changed since a cursor."""

    name = "changes"
    access = Access.AUDIT
    result = Changes

    cursor: Text | None = Field(default=None, max_length=100_000)
    """By default the very beginning. "now" leaves out all that has happened so far."""
    user: Id | None = None
    subject: Subject | None = None
    wait: float = Field(default=0, ge=0, le=LONGEST_WAIT)
    """How many seconds to wait, if there is no change yet."""
