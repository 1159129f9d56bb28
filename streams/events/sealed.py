"""Text inside an event that is sealed under other keys than the event's own."""

from pydantic import BaseModel


class SealedText(BaseModel):
    keys: list[str]
    data: str
