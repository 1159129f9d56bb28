"""Builds a generation from the log beside the live one, so reads and writes never pause."""

import asyncio
import time

from afterlog.projections.generation import Generation
from afterlog.projections.projector import Projector
from afterlog.services.api.operations import Rebuild, Rebuilt
from afterlog.services.caller import Caller
from afterlog.services.runtime import Runtime
from afterlog.streams.control.events import GenerationDropped, GenerationPromoted, GenerationStarted
from afterlog.streams.events import Actor

_CLOSE_ENOUGH = 1000
"""Records. What is left after the switch is folded by the live processors, while reads wait."""


class Rebuilder:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._one_at_a_time = asyncio.Lock()

    async def rebuild(self, call: Rebuild, caller: Caller) -> Rebuilt:
        runtime, actor = self._runtime, caller.actor(call.actor)
        async with self._one_at_a_time:
            started = time.monotonic()
            await runtime.control.refresh()
            old, new = runtime.live, await self._start_or_resume(actor)
            records = await self.fill(new)
            await runtime.control.append(
                GenerationPromoted(at=runtime.clock.now(), actor=actor, number=new.number)
            )
            await self.drop(old, actor)
            seconds = time.monotonic() - started
            return Rebuilt(generation=new.number, records=records, seconds=seconds)

    async def fill(self, generation: Generation) -> int:
        """Folds the log into a generation, from its checkpoints on. Says how far it came."""
        reached: list[int] = []
        while True:
            ends = await self._runtime.ends()
            if reached and sum(ends) - sum(reached) <= _CLOSE_ENOUGH:
                return sum(reached)
            for partition, end in enumerate(ends):
                await self._fill_partition(generation, partition, end)
            reached = ends

    async def drop(self, generation: Generation, actor: Actor) -> None:
        runtime = self._runtime
        await runtime.control.append(
            GenerationDropped(at=runtime.clock.now(), actor=actor, number=generation.number)
        )
        await runtime.sweep()

    async def _fill_partition(self, generation: Generation, partition: int, end: int) -> None:
        projector = await Projector.open(self._runtime.journal, generation, partition)
        try:
            await projector.catch_up(end)
            await projector.flush()
        finally:
            projector.abandon()

    async def _start_or_resume(self, actor: Actor) -> Generation:
        runtime, state = self._runtime, self._runtime.control.state
        for other in state.generations.values():
            if other.status == "building" and other.rules == state.live.rules:
                return runtime.generation(other.number)
        number = max(state.generations) + 1
        await runtime.control.append(
            GenerationStarted(
                at=runtime.clock.now(), actor=actor, number=number, rules=state.live.rules
            )
        )
        return runtime.generation(number)
