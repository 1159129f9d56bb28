"""Wraps a client's chat completions and responses. All else goes straight through to the client."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

from afterlog.errors import InvalidInputError
from afterlog.integrations.chat.completions import Completion
from afterlog.integrations.chat.exchange import Exchange
from afterlog.integrations.chat.proxy import Proxy
from afterlog.integrations.chat.responses import Response
from afterlog.integrations.chat.streams import AsyncRecordedStream, RecordedStream
from afterlog.integrations.faces import AnyMemory, awaiting, blocking, finish
from afterlog.integrations.turns import Conversation

Client = TypeVar("Client")


def with_memory(
    client: Client, memory: AnyMemory, *, user: str, session: str | None = None, **context: Any
) -> Client:
    """The same client, whose completions and responses get the user's context, and are recorded.

    It costs next to nothing, so make one for each request. The client may block or be awaited.
    Any other keyword goes to `memory.context`.
    """

    def wrapped(api: Any, kind: type[Exchange]) -> Proxy:
        awaited = inspect.iscoroutinefunction(inspect.unwrap(api.create))
        handle, carry_out = (awaiting, _aexchange) if awaited else (blocking, _exchange)
        conversation = Conversation(handle(memory), user, session, context)
        calls: dict[str, object] = {
            name: partial(carry_out, conversation, kind, getattr(api, name))
            for name in ("create", "parse")
            if hasattr(api, name)
        }
        if helper := getattr(type(api), "stream", None):  # OpenAI's calls `self.create`.
            calls["stream"] = partial(helper, Proxy(api, **calls))
        return Proxy(api, **calls)

    def copied(copy: Callable[..., Client], /, **options: Any) -> Client:
        return with_memory(copy(**options), memory, user=user, session=session, **context)

    parts: dict[str, object] = {}
    if hasattr(chat := cast(Any, getattr(client, "chat", None)), "completions"):
        parts["chat"] = Proxy(chat, completions=wrapped(chat.completions, Completion))
    if hasattr(responses := getattr(client, "responses", None), "create"):
        parts["responses"] = wrapped(responses, Response)
    if not parts:
        raise InvalidInputError(
            "client must have chat.completions.create or responses.create, as OpenAI's has"
        )
    for name in ("with_options", "copy"):
        if hasattr(client, name):
            parts[name] = partial(copied, getattr(client, name))
    return cast(Client, Proxy(client, **parts))


def _exchange(
    conversation: Conversation, kind: type[Exchange], send: Callable[..., Any], /, **request: Any
) -> Any:
    exchange = kind(request)
    context = finish(conversation.context(exchange.prompt, exchange.continued))
    response = send(**exchange.told(context.text))
    record = partial(conversation.record, exchange.prompt, receipt=context.receipt)
    if request.get("stream"):
        return RecordedStream(response, exchange, record)
    exchange.take(response)
    finish(record(exchange.reply()))
    return response


async def _aexchange(
    conversation: Conversation, kind: type[Exchange], send: Callable[..., Any], /, **request: Any
) -> Any:
    exchange = kind(request)
    context = await conversation.context(exchange.prompt, exchange.continued)
    response = await send(**exchange.told(context.text))
    record = partial(conversation.record, exchange.prompt, receipt=context.receipt)
    if request.get("stream"):
        return AsyncRecordedStream(response, exchange, record)
    exchange.take(response)
    await record(exchange.reply())
    return response
