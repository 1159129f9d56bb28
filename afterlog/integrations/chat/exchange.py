"""What the wrapper needs to know of an API."""

from typing import Any, Protocol

from afterlog.api.chat_formats import Message

Request = dict[str, Any]


class Exchange(Protocol):
    """One request to a model, and its reply."""

    prompt: list[Message]
    continued: bool
    """The provider holds the earlier turns."""

    def __init__(self, request: Request) -> None: ...

    def told(self, context: str) -> Request:
        """The request, with the context in it."""

    def take(self, response: object) -> None: ...

    def take_chunk(self, chunk: object) -> None: ...

    def reply(self) -> list[Message]:
        """All that has come so far, or nothing."""
