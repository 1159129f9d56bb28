"""The episodic log."""

from dataclasses import dataclass, field
from typing import Any

import orjson

from afterlog.projections.rows.records import Origin

CONTENT_IS_TEXT = True
"""Stands in for a message's content where it equals the episode's text, to store it once."""


@dataclass(slots=True)
class Episode(Origin):
    """A message, a business event or a summary, as its `kind` says."""

    n: int
    """Its place within the record."""
    id: str
    kind: str
    role: str
    name: str
    text: str
    at_us: int
    utc_offset: int
    body: str
    """The message as given, as JSON."""
    entities: str
    """What the rules found in it, as a JSON list of extraction.model.Entity."""
    intent: str = ""
    """The extraction.model.Intent that it shows, if any, as JSON."""
    sources: list[str] = field(default_factory=list)
    """For a summary, the ids of the messages that it was made from."""
    reading: str = ""
    """The learned reader's marks as JSON, if they were logged with the message."""

    @property
    def message(self) -> dict[str, Any]:
        message: dict[str, Any] = orjson.loads(self.body)
        if message.get("content") is CONTENT_IS_TEXT:
            message["content"] = self.text
        return message

    @property
    def order(self) -> tuple[int, int, int]:
        """Messages stand in the order in which they happened, and then were logged."""
        return self.at_us, self.seq, self.n
