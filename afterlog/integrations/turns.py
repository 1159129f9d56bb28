"""One call to a model: what memory tells it beforehand, and what is recorded afterwards."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from afterlog.api.chat_formats import Message, chat_form, is_unknown_item, text_of
from afterlog.api.ids import derived_id
from afterlog.api.recall import Context
from afterlog.integrations.items import can_be_logged, stand_ins
from afterlog.memory import AsyncMemory

INSTRUCTIONS = ("system", "developer")
_LONGEST_QUERY = 4000


@dataclass(frozen=True, slots=True)
class Conversation:
    memory: AsyncMemory
    user: str
    session: str | None
    options: Mapping[str, Any]
    """For `memory.context`."""

    async def context(self, prompt: Sequence[Message], continued: bool = False) -> Context:
        """About the user's last words.

        The session's turns come too, unless the prompt has them, or they are `continued` elsewhere.
        """
        roles = [_role(message) for message in prompt]
        asked = _last(roles, "user")
        query = text_of(prompt[asked])[-_LONGEST_QUERY:].strip() if asked >= 0 else ""
        has_turns = continued or "assistant" in roles[: max(asked, 0)]
        options: dict[str, Any] = {"recent": not has_turns}
        return await self.memory.context(
            query or None, user=self.user, session=self.session, **options | dict(self.options)
        )

    async def record(
        self, prompt: Sequence[Message], reply: Sequence[Message] = (), receipt: str | None = None
    ) -> None:
        """Adds what the prompt holds since the model last spoke, and then the reply.

        Nothing is added before the model has answered, so a call that is retried is recorded once.
        """
        since = prompt[_last([_role(message) for message in prompt], "assistant") + 1 :]
        new = [message for message in since if _role(message) not in INSTRUCTIONS]
        # The model has answered, and a large image is no reason to keep that from the caller.
        new = [each for message in (*new, *reply) for each in _within_limits(message)]
        new = [with_receipt(message, receipt) for message in new]
        if new:
            await self.memory.add(new, user=self.user, session=self.session)


def with_receipt(message: Message, receipt: str | None) -> Message:
    """Ties what a model said to what it had been told."""
    return message | {"receipt": receipt} if receipt and _role(message) == "assistant" else message


def without_sound(audio: Mapping[str, Any]) -> Message:
    """A spoken reply's id and transcript. A few seconds of its data would fill a message."""
    return {name: value for name, value in audio.items() if name != "data"}


def _within_limits(message: Message) -> list[Message]:
    if can_be_logged(message):
        return [message]
    name = message.get("id")
    pieces = enumerate(stand_ins(message))
    return [
        piece | ({"id": derived_id("", str(name), str(n))} if name else {}) for n, piece in pieces
    ]


def _role(message: Message) -> object:
    """An unknown item has none: the model need not have seen what comes before it."""
    return None if is_unknown_item(message) else chat_form(message).get("role")


def _last(roles: list[object], role: str) -> int:
    return max((place for place, each in enumerate(roles) if each == role), default=-1)
