"""Builds a generation straight from the log, so that reads and writes never pause."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from afterlog.errors import ConflictError
from afterlog.projections.projector import Generation, Projector
from afterlog.projections.rows import Entry
from afterlog.projections.stores.clickhouse.analyst_views import point_views_at
from afterlog.projections.stores.clickhouse.schema import generation_tables
from afterlog.projections.vector_projector import VectorProjector
from afterlog.services.core.runtime import Runtime
from afterlog.services.views.reader_backlog import read_backlog
from afterlog.streams.control.events import GenerationDropped, GenerationPromoted, GenerationStarted
from afterlog.streams.events import Actor


async def tidy(runtime: Runtime) -> None:
    present, live = await runtime.schema.tables(), runtime.live.number
    if present.issuperset(generation_tables(live)):
        await point_views_at(runtime.stores.clickhouse, live)
    for state in list(runtime.control.state.generations.values()):
        if state.status == "dropped" and present.intersection(generation_tables(state.number)):
            await runtime.generation(state.number).drop()


_CLOSE_ENOUGH = 1000
"""Records. What is left after the switch is folded by the live processors, while reads wait."""
_PARTITIONS_AT_ONCE = 4


class Builder:
    def __init__(self, runtime: Runtime, actor: Actor) -> None:
        self._runtime = runtime
        self._control = runtime.control
        self._actor = actor

    async def start_or_resume(
        self, rules: dict[str, Any], embedder: dict[str, Any] | None, trial: bool = False
    ) -> Generation:
        """Of two processes that start one at once, the second joins the first."""
        wanted = ("building", rules, embedder, trial)
        while True:
            await self._control.refresh()
            generations = self._control.state.generations
            for state in generations.values():
                if (state.status, state.rules, state.embedder, state.trial) == wanted:
                    return self._runtime.generation(state.number)
            await self._control.append(
                GenerationStarted(
                    at=self._runtime.clock.now(),
                    actor=self._actor,
                    number=max(generations) + 1,
                    rules=rules,
                    embedder=embedder,
                    trial=trial,
                )
            )

    async def fill(self, generation: Generation, partitions: Sequence[int] | None = None) -> int:
        """Folds the log from the generation's checkpoints on. Says how far it came."""
        await generation.schema.ensure(generation.number)
        turns, reached = asyncio.Semaphore(_PARTITIONS_AT_ONCE), None
        while True:
            ends = dict(enumerate(await self._runtime.ends()))
            ends = {partition: ends[partition] for partition in partitions or ends}
            if reached is not None and sum(ends.values()) - reached <= _CLOSE_ENOUGH:
                return reached
            work = [self._fill_partition(generation, p, end, turns) for p, end in ends.items()]
            tasks = list(map(asyncio.ensure_future, work))
            try:
                await asyncio.gather(*tasks)
            finally:
                for task in tasks:
                    task.cancel()
            reached = sum(ends.values())

    async def fill_readings(
        self, generation: Generation, partitions: Sequence[int] | None = None
    ) -> None:
        """Reads the turns again if its rules teach the reader something else, and folds that."""
        runtime, before = self._runtime, await self._runtime.ends()
        for partition in partitions or range(len(before)):
            while await read_backlog(runtime, generation, partition):
                pass
        if await runtime.ends() != before:
            await self.fill(generation, partitions)

    async def fill_vectors(self, generation: Generation) -> None:
        """Embeds only what has no vectors under the generation's model yet."""
        stores, vectorizer = self._runtime.stores, self._runtime.vectorizer_of(generation.number)
        if embedder := await vectorizer.embedder():
            projector = VectorProjector(stores.events, stores.clickhouse, vectorizer, embedder)
            for partition in range(stores.events.partitions):
                while await projector.step(generation, partition):
                    pass

    async def promote(self, generation: Generation) -> Generation:
        """Gives the one that was live."""
        old, now = self._runtime.live, self._runtime.clock.now()
        await self._control.append(
            GenerationPromoted(at=now, actor=self._actor, number=generation.number)
        )
        if self._runtime.live.number != generation.number:
            raise ConflictError(
                f"Generation {generation.number} was dropped or overtaken meanwhile."
            )
        return old

    async def keep(self, old: Generation) -> None:
        """It must hold all that was recorded while it was live, to answer for that time."""
        await self.fill(old)
        await tidy(self._runtime)

    async def drop(self, generation: Generation) -> None:
        now = self._runtime.clock.now()
        await self._control.append(
            GenerationDropped(at=now, actor=self._actor, number=generation.number)
        )
        await tidy(self._runtime)

    async def _fill_partition(
        self, generation: Generation, partition: int, end: int, turns: asyncio.Semaphore
    ) -> None:
        async with turns:
            unread = replace(generation, working=_NoWorkingMemory())
            projector = await Projector.open(self._runtime.journal, unread, partition)
            try:
                await projector.catch_up(end)
                await projector.flush()
            finally:
                projector.abandon()


class _NoWorkingMemory:
    """Nobody reads the tails of a generation that is not live."""

    async def read(self, partition: int, after: Mapping[str, int]) -> None:
        return None

    async def publish(self, partition: int, start: int, end: int, entries: Sequence[Entry]) -> bool:
        return True

    async def settle(self, partition: int, flushed: int) -> None:
        pass

    async def wait(self, partition: int, offset: int, timeout: float) -> bool:
        return False

    async def drop(self) -> None:
        pass
