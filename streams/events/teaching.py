"""The examples that a tenant's admins take from its customers' messages.

Each is sealed under its message's own key, and holds places and no words.
"""

from afterlog.streams.events.base import Note


class ExampleAdded(Note):
    type = "example-added"

    message: str
    start: int
    end: int
    attribute: str
    wrong: bool = False
    kind: str
    many: bool
    """Each example of an attribute repeats these two, since any of them may be erased."""


class ExampleRemoved(Note):
    """The example stays in the log, for the versions that have it."""

    type = "example-removed"

    example: str
