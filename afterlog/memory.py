"""Memory and AsyncMemory. Their methods are in `afterlog.calls`, by topic."""

import asyncio
import copy
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from afterlog.calls.connection import Connection
from afterlog.calls.facts import AsyncFactCalls, FactCalls
from afterlog.calls.messages import AsyncMessages, Messages
from afterlog.calls.operations import AsyncOperations, Operations
from afterlog.calls.recall import AsyncRecall, Recall
from afterlog.services.problems import invalid_input
from afterlog.services.settings import load_settings
from afterlog.streams.events import Actor

Target = str | PathLike[str] | None


class AsyncMemory(AsyncMessages, AsyncRecall, AsyncFactCalls, AsyncOperations):
    """Memory for agents. It starts to open at once, and may be used from any event loop.

    `target` is the folder of an embedded store, which is created if need be. `config` names a
    TOML file, and any other keyword is a setting.
    """

    def __init__(
        self, target: Target = None, *, config: Path | str | None = None, **settings: Any
    ) -> None:
        if target is not None:
            settings["data"] = target
        super().__init__(Connection(load_settings(config, **settings)), Actor())

    def using(
        self,
        *,
        agent: str | None = None,
        version: str | None = None,
        human: bool | None = None,
        trace: str | None = None,
    ) -> Self:
        """A handle on the same store, whose writes and reads are logged as this actor's.

        It costs next to nothing, so make one for each request. Closing it closes the store.
        """
        given = {"agent": agent, "version": version, "human": human, "trace": trace}
        changes = {name: value for name, value in given.items() if value is not None}
        handle = copy.copy(self)
        try:
            handle._actor = Actor.model_validate(self._actor.model_dump() | changes)
        except ValidationError as error:
            raise invalid_input(error) from None
        return handle

    async def close(self) -> None:
        await asyncio.to_thread(self._connection.close)

    async def __aenter__(self) -> Self:
        try:
            await self._connection.opened()
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()


class Memory(Messages, Recall, FactCalls, Operations):
    """AsyncMemory's blocking face, with the same arguments and methods.

    It is safe to share between threads, and to call inside a running event loop.
    """

    def __init__(
        self, target: Target = None, *, config: Path | str | None = None, **settings: Any
    ) -> None:
        self.aio = AsyncMemory(target, config=config, **settings)
        """The same store, to await."""
        super().__init__(self.aio)
        try:
            self.aio._connection.run(self.aio._connection.opened())
        except BaseException:
            self.close()
            raise

    def using(
        self,
        *,
        agent: str | None = None,
        version: str | None = None,
        human: bool | None = None,
        trace: str | None = None,
    ) -> Self:
        """A handle on the same store, whose writes and reads are logged as this actor's."""
        handle = copy.copy(self)
        handle._calls = handle.aio = self.aio.using(
            agent=agent, version=version, human=human, trace=trace
        )
        return handle

    def close(self) -> None:
        self.aio._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
