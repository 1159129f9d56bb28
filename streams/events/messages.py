"""Messages, as they were given."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel

from afterlog.streams.events.base import UPCASTS, Event, Payload

RENDERING = 2
"""How the text of a message that is logged today is made. See `projections.message_text`."""


class LoggedMessage(BaseModel):
    id: str
    at: datetime
    message: dict[str, Any]
    rendering: int = RENDERING
    reading: str | None = None
    """Its `readings.Marks` as JSON, if the learned reader saw it before it was logged."""


class MessagesAdded(Event):
    type = "messages"
    version = 2

    session: str
    messages: list[LoggedMessage]

    def unique_ids(self) -> list[str]:
        return [message.id for message in self.messages]


def _with_first_rendering(payload: Payload) -> Payload:
    return payload | {"messages": [each | {"rendering": 1} for each in payload["messages"]]}


UPCASTS[MessagesAdded.type, 1] = _with_first_rendering
