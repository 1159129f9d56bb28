"""Whose memory the tools work on. It is settled before a model is heard, and is no argument."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, cast

from afterlog.services.api.base import Call, R
from afterlog.services.api.recall import BuildContext
from afterlog.streams.errors import ForbiddenError, InvalidInputError
from afterlog.streams.events import Actor

Send = Callable[[Call[Any]], Awaitable[Any]]

_ACTOR = Actor(agent="mcp")


@dataclass(frozen=True, slots=True)
class Scope:
    send: Send
    subject: str
    session: str | None

    async def call(self, kind: type[Call[R]], /, **arguments: Any) -> R:
        return cast(R, await self.send(kind.of(subject=self.subject, actor=_ACTOR, **arguments)))


def scope_of(
    send: Send, bound: str | None, user: str | None, subject: str | None, session: str | None
) -> Scope:
    """`bound` is the subject that the API key is bound to, if any."""
    if user is None and subject is None:
        if bound is None:
            raise InvalidInputError(
                "Say whose memory it is: afterlog mcp --user ID, or /mcp?user=ID, or use an API "
                "key that is bound to one subject."
            )
        subject = bound
    whose = BuildContext.of(user=user, subject=subject, session=session).whose
    if bound not in (None, whose):
        raise ForbiddenError("The API key is bound to another subject than the one named.")
    return Scope(send, whose, session)
