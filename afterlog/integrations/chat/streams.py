"""Streams that hand on each chunk at once, and record the reply when they end or are closed.

A reply that was cut short is recorded as far as it went, since the customer has seen that much.
"""

import json
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import suppress
from typing import Any

from afterlog.api.chat_formats import Message
from afterlog.integrations.chat.exchange import Exchange
from afterlog.integrations.chat.proxy import Proxy
from afterlog.integrations.faces import finish

Record = Callable[[list[Message]], Coroutine[Any, Any, None]]


class _Recorded(Proxy):
    def __init__(self, stream: Any, exchange: Exchange, record: Record) -> None:
        super().__init__(stream)
        self._exchange = exchange
        self._record: Record | None = record

    @property
    def response(self) -> Proxy:
        """OpenAI's `stream` helper closes this, rather than the stream."""
        return Proxy(self._target.response, close=self.close, aclose=self.close)

    async def _record_once(self) -> None:
        record, self._record = self._record, None
        if record and (reply := self._exchange.reply()):
            await record(reply)


class RecordedStream(_Recorded):
    def __init__(self, stream: Any, exchange: Exchange, record: Record) -> None:
        super().__init__(stream, exchange, record)
        self._chunks = iter(stream)

    def __iter__(self) -> Iterator[Any]:
        reader = threading.get_ident()
        try:
            yield from iter(self.__next__, None)
        except GeneratorExit:
            # The caller has left its loop. If this is the garbage collector, it must not block.
            if threading.get_ident() == reader:
                finish(self._record_once())
            raise

    def __next__(self) -> Any:
        try:
            chunk = next(self._chunks)
        except BaseException:
            finish(self._record_once())
            raise
        self._exchange.take_chunk(chunk)
        return chunk

    def close(self) -> None:
        try:
            finish(self._record_once())
        finally:
            if close := getattr(self._target, "close", None):
                close()


class AsyncRecordedStream(_Recorded):
    def __init__(self, stream: Any, exchange: Exchange, record: Record) -> None:
        super().__init__(stream, exchange, record)
        self._chunks = aiter(stream)

    async def __aiter__(self) -> AsyncIterator[Any]:
        try:
            while (chunk := await anext(self, None)) is not None:
                yield chunk
        except GeneratorExit:
            await self._record_once()
            raise

    async def __anext__(self) -> Any:
        try:
            chunk = await anext(self._chunks)
        except BaseException:
            await self._record_once()
            raise
        self._exchange.take_chunk(chunk)
        return chunk

    async def close(self) -> None:
        try:
            await self._record_once()
        finally:
            if close := getattr(self._target, "close", getattr(self._target, "aclose", None)):
                await close()


class _Events(_Recorded):
    """The server-sent events in the body of an HTTP response."""

    def __init__(self, response: Any, exchange: Exchange, record: Record) -> None:
        super().__init__(response, exchange, record)
        self.is_reading = False
        """A response closes itself when it has been read, before it hands on its last bytes."""
        self._rest = b""

    def take(self, data: bytes) -> None:
        *lines, self._rest = (self._rest + data).split(b"\n")
        for line in lines:
            if line.startswith(b"data:"):
                with suppress(ValueError):  # Such as `[DONE]`.
                    self._exchange.take_chunk(json.loads(line.removeprefix(b"data:")))


def record_events(response: Any, exchange: Exchange, record: Record) -> None:
    """For a raw response. Its lines, its text and its parsed stream all come from `iter_bytes`."""
    events, read, close = _Events(response, exchange, record), response.iter_bytes, response.close
    reader = threading.get_ident()

    def iter_bytes(*size: Any, **options: Any) -> Iterator[bytes]:
        events.is_reading = True
        try:
            for data in read(*size, **options):
                events.take(data)
                events.is_reading = False
                yield data
                events.is_reading = True
        finally:
            # Unless it is the garbage collector that ends this, which must not block.
            if events.is_reading or threading.get_ident() == reader:
                finish(events._record_once())

    def record_and_close() -> None:
        try:
            if not events.is_reading:
                finish(events._record_once())
        finally:
            close()

    response.iter_bytes, response.close = iter_bytes, record_and_close


def record_events_async(response: Any, exchange: Exchange, record: Record) -> None:
    events, read, close = _Events(response, exchange, record), response.aiter_bytes, response.aclose

    async def aiter_bytes(*size: Any, **options: Any) -> AsyncIterator[bytes]:
        events.is_reading = True
        try:
            async for data in read(*size, **options):
                events.take(data)
                events.is_reading = False
                yield data
                events.is_reading = True
        finally:
            await events._record_once()

    async def record_and_close() -> None:
        try:
            if not events.is_reading:
                await events._record_once()
        finally:
            await close()

    response.aiter_bytes, response.aclose = aiter_bytes, record_and_close
