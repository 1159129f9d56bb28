"""Streams that hand on each chunk at once, and record the reply when they end or are closed.

A reply that was cut short is recorded as far as it went, since the customer has seen that much.
"""

import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from typing import Any

from afterlog.integrations.chat.exchange import Exchange
from afterlog.integrations.chat.proxy import Proxy
from afterlog.integrations.faces import finish
from afterlog.projections.message_shapes import Message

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
