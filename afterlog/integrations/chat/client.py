"""Wraps a client's chat completions and responses. All else goes straight through to the client."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar, cast

from afterlog.errors import InvalidInputError
from afterlog.integrations.chat.exchange import Completion, Exchange, Response, Retrieval
from afterlog.integrations.chat.proxy import Proxy
from afterlog.integrations.chat.streams import (
    AsyncRecordedStream,
    Record,
    RecordedStream,
    record_events,
    record_events_async,
)
from afterlog.integrations.faces import AnyMemory, awaiting, blocking, finish
from afterlog.integrations.turns import Conversation

Client = TypeVar("Client")

_RAW_VIEWS = ("with_raw_response", "with_streaming_response")
_ASKS_FOR_RAW = "X-Stainless-Raw-Response"
"""The header by which those views have `create` give the HTTP response."""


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
        if kind is Response and hasattr(api, "retrieve"):
            fetch = _aretrieve if awaited else _retrieve
            calls["retrieve"] = partial(fetch, conversation, api.retrieve)
        if helper := getattr(type(api), "stream", None):  # OpenAI's calls `self.create`.
            calls["stream"] = partial(helper, Proxy(api, **calls))
        return _with_raw_views(api, **calls)

    def copied(copy: Callable[..., Client], /, **options: Any) -> Client:
        return with_memory(copy(**options), memory, user=user, session=session, **context)

    parts: dict[str, object] = {}
    if hasattr(chat := cast(Any, getattr(client, "chat", None)), "completions"):
        parts["chat"] = _with_raw_views(chat, completions=wrapped(chat.completions, Completion))
    if hasattr(responses := getattr(client, "responses", None), "create"):
        parts["responses"] = wrapped(responses, Response)
    if not parts:
        raise InvalidInputError(
            "client must have chat.completions.create or responses.create, as OpenAI's has"
        )
    for name in ("with_options", "copy"):
        if hasattr(client, name):
            parts[name] = partial(copied, getattr(client, name))
    return cast(Client, _with_raw_views(client, **parts))


def _with_raw_views(target: Any, /, **replaced: object) -> Proxy:
    """Each of OpenAI's raw views is made from the object that it belongs to, and calls that."""
    inner = Proxy(target, **replaced)
    views = {n: type(view)(inner) for n in _RAW_VIEWS if (view := getattr(target, n, None))}
    return Proxy(target, **replaced, **views)


def _exchange(
    conversation: Conversation, kind: type[Exchange], send: Callable[..., Any], /, **request: Any
) -> Any:
    exchange = kind(request)
    context = finish(conversation.context(exchange.prompt, exchange.continued))
    response = send(**exchange.told(context.text))
    record = partial(conversation.record, exchange.prompt, receipt=context.receipt)
    return _recorded(response, request, exchange, record)


async def _aexchange(
    conversation: Conversation, kind: type[Exchange], send: Callable[..., Any], /, **request: Any
) -> Any:
    exchange = kind(request)
    context = await conversation.context(exchange.prompt, exchange.continued)
    response = await send(**exchange.told(context.text))
    record = partial(conversation.record, exchange.prompt, receipt=context.receipt)
    return await _arecorded(response, request, exchange, record)


def _retrieve(
    conversation: Conversation, fetch: Callable[..., Any], /, *names: str, **request: Any
) -> Any:
    record = partial(conversation.record, [])
    return _recorded(fetch(*names, **request), request, Retrieval({}), record)


async def _aretrieve(
    conversation: Conversation, fetch: Callable[..., Any], /, *names: str, **request: Any
) -> Any:
    record = partial(conversation.record, [])
    return await _arecorded(await fetch(*names, **request), request, Retrieval({}), record)


def _recorded(response: Any, request: Mapping[str, Any], exchange: Exchange, record: Record) -> Any:
    if request.get("stream") and not _is_raw(request):
        return RecordedStream(response, exchange, record)
    if request.get("stream"):
        record_events(response.http_response, exchange, record)
        return response
    if _is_raw(request):
        response.http_response.read()
    exchange.take(response.http_response.json() if _is_raw(request) else response)
    finish(record(exchange.reply()))
    return response


async def _arecorded(
    response: Any, request: Mapping[str, Any], exchange: Exchange, record: Record
) -> Any:
    if request.get("stream") and not _is_raw(request):
        return AsyncRecordedStream(response, exchange, record)
    if request.get("stream"):
        record_events_async(response.http_response, exchange, record)
        return response
    if _is_raw(request):
        await response.http_response.aread()
    exchange.take(response.http_response.json() if _is_raw(request) else response)
    await record(exchange.reply())
    return response


def _is_raw(request: Mapping[str, Any]) -> bool:
    return _ASKS_FOR_RAW in (request.get("extra_headers") or ())
