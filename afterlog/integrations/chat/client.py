"""Wraps a client's chat completions. All else goes straight through to the client."""

import inspect
from collections.abc import Callable, Iterable
from functools import partial
from itertools import takewhile
from typing import Any, TypeVar, cast

from afterlog import Context
from afterlog.errors import InvalidInputError
from afterlog.integrations.chat.proxy import Proxy
from afterlog.integrations.chat.replies import plain, reply_in
from afterlog.integrations.chat.streams import AsyncRecordedStream, RecordedStream
from afterlog.integrations.faces import AnyMemory, awaiting, blocking, finish
from afterlog.integrations.turns import INSTRUCTIONS, Conversation
from afterlog.projections.message_shapes import Message

Client = TypeVar("Client")


def with_memory(
    client: Client, memory: AnyMemory, *, user: str, session: str | None = None, **context: Any
) -> Client:
    """The same client, whose chat completions are given the user's context, and are recorded.

    It costs next to nothing, so make one for each request. The client may block or be awaited.
    Any other keyword goes to `memory.context`.
    """
    chat: Any = getattr(client, "chat", None)
    if not hasattr(chat, "completions"):
        raise InvalidInputError("client must have chat.completions.create, as OpenAI's has")
    completions = chat.completions
    awaited = inspect.iscoroutinefunction(inspect.unwrap(completions.create))
    conversation = Conversation((awaiting if awaited else blocking)(memory), user, session, context)
    calls: dict[str, object] = {
        name: partial(
            _acomplete if awaited else _complete, conversation, getattr(completions, name)
        )
        for name in ("create", "parse")
        if hasattr(completions, name)
    }
    if helper := getattr(type(completions), "stream", None):  # OpenAI's calls `self.create`.
        calls["stream"] = partial(helper, Proxy(completions, **calls))
    return cast(Client, Proxy(client, chat=Proxy(chat, completions=Proxy(completions, **calls))))


def _complete(
    conversation: Conversation, send: Callable[..., Any], *, messages: Iterable[Any], **request: Any
) -> Any:
    prompt = [plain(message) for message in messages]
    context = finish(conversation.context(prompt))
    response = send(messages=_told(prompt, context), **request)
    record = partial(conversation.record, prompt, receipt=context.receipt)
    if request.get("stream"):
        return RecordedStream(response, record)
    finish(record(reply_in(response)))
    return response


async def _acomplete(
    conversation: Conversation, send: Callable[..., Any], *, messages: Iterable[Any], **request: Any
) -> Any:
    prompt = [plain(message) for message in messages]
    context = await conversation.context(prompt)
    response = await send(messages=_told(prompt, context), **request)
    record = partial(conversation.record, prompt, receipt=context.receipt)
    if request.get("stream"):
        return AsyncRecordedStream(response, record)
    await record(reply_in(response))
    return response


def _told(prompt: list[Message], context: Context) -> list[Message]:
    """After the application's own instructions, which a provider's prompt cache can then keep."""
    if not context.text:
        return prompt
    start = len(list(takewhile(lambda message: message.get("role") in INSTRUCTIONS, prompt)))
    return [*prompt[:start], {"role": "system", "content": context.text}, *prompt[start:]]
