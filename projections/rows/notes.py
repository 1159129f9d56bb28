"""Events that take effect on reading."""

from dataclasses import dataclass

import orjson

from afterlog.projections.rows.records import Origin
from afterlog.streams.events import Note, decode


@dataclass(slots=True)
class NoteRow(Origin):
    n: int
    id: str
    type: str
    version: int
    at_us: int
    body: str
    """The whole event, as JSON."""

    @property
    def event(self) -> Note:
        return decode(Note, self.type, self.version, self.body.encode())

    @property
    def text(self) -> str:
        """What a receipt may point into."""
        return str(orjson.loads(self.body).get("text", ""))
