"""Messages, as they were given."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel

from afterlog.streams.events.base import Event


class LoggedMessage(BaseModel):
    id: str
    at: datetime
    message: dict[str, Any]


class MessagesAdded(Event):
    type = "messages"

    session: str
    messages: list[LoggedMessage]

    def unique_ids(self) -> list[str]:
        return [message.id for message in self.messages]
