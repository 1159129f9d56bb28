"""The `rebuild` and `reprocess` calls, and those that manage generations."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from afterlog.api import generations as api
from afterlog.api.operations import Rebuild, Rebuilt
from afterlog.errors import AfterlogError, ConflictError, InvalidInputError, NotFoundError
from afterlog.projections.embedding.hub import EmbeddingModel
from afterlog.projections.projector import Generation
from afterlog.projections.stores.clickhouse.queries.reprocessing import last_of_sample
from afterlog.services.admin.operations import generation_info
from afterlog.services.admin.reprocessing.build import Builder
from afterlog.services.admin.reprocessing.compare import Comparison
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.progress import until_flushed
from afterlog.services.core.settings import read_rules
from afterlog.services.governance.erasure.erase import Eraser
from afterlog.services.views.reads import Reads
from afterlog.streams.control.erasure_log import Search
from afterlog.streams.control.events import ErasureCompleted
from afterlog.streams.control.state import GenerationState

logger = logging.getLogger("afterlog")

_CLEAN_UP_SECONDS = 15


class BackgroundBuilds:
    """A build that is cut short keeps its checkpoints, and resumes when it is started again."""

    def __init__(self) -> None:
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self.problems: dict[int, str] = {}
        """Why a build stopped, by its generation's number."""

    def is_running(self, number: int) -> bool:
        return number in self._tasks and not self._tasks[number].done()

    def start(self, number: int, build: Callable[[], Awaitable[object]]) -> None:
        if not self.is_running(number):
            self.problems.pop(number, None)
            work = self._run(number, build)
            self._tasks[number] = asyncio.create_task(work, name=f"afterlog build {number}")

    async def stop(self, number: int) -> None:
        task = self._tasks.pop(number, None)
        while task and task.cancel():
            await asyncio.wait([task], timeout=_CLEAN_UP_SECONDS)

    async def close(self) -> None:
        for number in list(self._tasks):
            await self.stop(number)

    async def _run(self, number: int, build: Callable[[], Awaitable[object]]) -> None:
        try:
            await build()
        except AfterlogError as error:
            self.problems[number] = str(error)
        except Exception as error:
            logger.exception("The build of generation %d failed", number)
            # Any other error's message may quote a customer.
            self.problems[number] = f"The build failed with {type(error).__name__}. See the log."


class Generations:
    def __init__(self, reads: Reads, builds: BackgroundBuilds) -> None:
        self._reads = reads
        self._builds = builds
        self._eraser = Eraser(reads.runtime, reads.views)
        self._runtime = reads.runtime
        self._state = reads.runtime.control.state
        self._one_at_a_time = asyncio.Lock()

    async def rebuild(self, call: Rebuild, caller: Caller) -> Rebuilt:
        builder, started = Builder(self._runtime, caller.actor(call.actor)), time.monotonic()
        async with self._one_at_a_time:
            await self._runtime.control.refresh()
            # The same settings, stamped with the version of the rules that will in fact run.
            live = self._state.live
            new = await builder.start_or_resume(read_rules(live.rules), live.embedder)
            records = await builder.fill(new)
            await builder.drop(await self._promote(builder, new))
        return Rebuilt(generation=new.number, records=records, seconds=time.monotonic() - started)

    async def reprocess(self, call: api.Reprocess, caller: Caller) -> api.Reprocessed:
        builder, started = Builder(self._runtime, caller.actor(call.actor)), time.monotonic()
        trial, differences = call.dry_run or call.sample is not None, None
        self._check_partitions(call, trial)
        async with self._one_at_a_time:
            new, warnings = await self._start(builder, call, trial)
            try:
                if call.sample:
                    new = replace(new, last_subject=await self._last_of(call.sample))
                records = await self._fill(builder, new, call, call.partitions)
                if not call.partitions:
                    differences = await Comparison(self._reads, new).report()
            finally:
                if trial:
                    await asyncio.shield(builder.drop(new))
            if call.promote and not trial and not call.partitions:
                await self._switch(builder, new)
        return api.Reprocessed.model_validate(
            {
                "generation": new.number,
                "status": self._state.generations[new.number].status,
                "records": records,
                "seconds": time.monotonic() - started,
                "differences": differences,
                "warnings": warnings,
            }
        )

    async def start(self, call: api.StartGeneration, caller: Caller) -> api.GenerationInfo:
        builder = Builder(self._runtime, caller.actor(call.actor))
        new, _ = await self._start(builder, call, trial=False)
        state = self._state.generations[new.number]

        async def build() -> None:
            async with self._one_at_a_time:
                if state.status == "building":  # A call that it waited for may have finished it.
                    await self._fill(builder, new, call)

        await new.schema.ensure(new.number)
        self._builds.start(new.number, build)
        return await self._info(state)

    async def listing(self, call: api.ListGenerations, caller: Caller) -> api.GenerationList:
        await self._runtime.control.refresh()
        states = [state for state in self._state.generations.values() if state.status != "dropped"]
        items = [await self._info(state) for state in states]
        records, before = sum(await self._runtime.ends()), self._state.before_live
        return api.GenerationList(
            items=items, records=records, roll_back_to=before.number if before else None
        )

    async def compare(self, call: api.Compare, caller: Caller) -> api.Differences:
        state = await self._spare(call.number)
        return await Comparison(self._reads, self._runtime.generation(state.number)).report()

    async def promote(self, call: api.Promote, caller: Caller) -> api.GenerationInfo:
        async with self._one_at_a_time:
            await self._runtime.control.refresh()
            if call.number != self._state.live.number:
                if (await self._spare(call.number)).trial:
                    raise ConflictError(f"Generation {call.number} is a dry run's. Drop it.")
                builder = Builder(self._runtime, caller.actor(call.actor))
                await self._switch(builder, self._runtime.generation(call.number))
        return await generation_info(self._runtime, self._state.live)

    async def roll_back(self, call: api.RollBack, caller: Caller) -> api.GenerationInfo:
        await self._runtime.control.refresh()
        live, kept = self._state.live, self._state.before_live
        if call.to == live.number:
            return await generation_info(self._runtime, live)
        if kept is None:
            raise ConflictError(
                "No earlier generation is kept. Reprocess under the old rules, or promote a "
                "generation by its number."
            )
        if call.to not in (None, kept.number):
            raise ConflictError(
                f"Generation {live.number} is live, and a roll-back leads to {kept.number}, not "
                f"{call.to}. Nothing was changed."
            )
        return await self.promote(api.Promote.of(number=kept.number, actor=call.actor), caller)

    async def drop(self, call: api.Drop, caller: Caller) -> api.GenerationInfo:
        state = await self._spare(call.number)
        builder = Builder(self._runtime, caller.actor(call.actor))
        await self._builds.stop(state.number)
        await builder.drop(self._runtime.generation(state.number))
        return await generation_info(self._runtime, state)

    async def _info(self, state: GenerationState) -> api.GenerationInfo:
        # Asked first, so that a build which is said to have ended has its final count.
        own = {
            "running": self._builds.is_running(state.number),
            "problem": self._builds.problems.get(state.number),
        }
        return (await generation_info(self._runtime, state)).model_copy(update=own)

    async def _start(
        self, builder: Builder, call: api.Recipe, trial: bool
    ) -> tuple[Generation, list[str]]:
        await self._runtime.control.refresh()
        rules, warnings = self._rules_for(call)
        for warning in warnings:
            logger.warning(warning)
        embedder: dict[str, Any] | None = self._state.live.embedder
        if call.embedder:
            embedder = EmbeddingModel(name=call.embedder, url=call.embedder_url).model_dump()
        for state in list(self._state.generations.values()):
            if trial and state.trial and state.status == "building":  # A killed one's sample.
                await builder.drop(self._runtime.generation(state.number))
        return await builder.start_or_resume(rules, embedder, trial), warnings

    def _rules_for(self, call: api.Recipe) -> tuple[dict[str, Any], list[str]]:
        """Warns where the default takes the place of rules that someone chose."""
        if call.rules is not None:
            if call.keep_rules:
                raise InvalidInputError("Give rules or keep_rules, but not both.")
            return read_rules(call.rules), []
        own, live = self._runtime.settings.generation_rules(), self._state.live
        if call.keep_rules or (call.embedder and not own["rules"]):
            return read_rules(live.rules), []
        if not live.rules.get("rules") or live.rules["rules"] == own["rules"]:
            return own, []
        return own, [
            f"The new generation is without the custom rules of generation {live.number}, since "
            "no rules were given and the settings do not hold them. To keep them, run "
            "`afterlog generations roll-back` if it is live already, and then "
            "`afterlog reprocess --keep-rules`."
        ]

    async def _fill(
        self,
        builder: Builder,
        new: Generation,
        call: api.Recipe,
        partitions: list[int] | None = None,
    ) -> int:
        records = await builder.fill(new, partitions)
        await builder.fill_readings(new, partitions)
        if call.embedder:
            model = self._runtime.vectorizer_of(new.number)
            if call.embedder.lower() != "none" and await model.embedder() is None:
                raise InvalidInputError(f"embedder {call.embedder} could not be loaded")
            await builder.fill_vectors(new)
        return records

    async def _switch(self, builder: Builder, new: Generation) -> None:
        await builder.fill(new)
        await builder.keep(await self._promote(builder, new))

    async def _promote(self, builder: Builder, new: Generation) -> Generation:
        """An erasure that came during the build could not see all that the build would read."""
        erasures = self._runtime.control.erasures
        unfinished = list(erasures.unfinished.values())
        done = await erasures.search(Search(ErasureCompleted.type, generation=new.number))
        await self._eraser.erase_late_facts(await erasures.jobs([*done[::-1], *unfinished]), new)
        return await builder.promote(new)

    async def _last_of(self, sample: int) -> str:
        await until_flushed(self._runtime)
        return await last_of_sample(self._runtime.live.tables, sample)

    async def _spare(self, number: int) -> GenerationState:
        await self._runtime.control.refresh()
        state = self._state.generations.get(number)
        if state is None or state.status == "dropped":
            raise NotFoundError(
                f"There is no generation {number}. See `afterlog generations list`."
            )
        if state.status == "live":
            raise ConflictError(f"Generation {number} is the live one.")
        return state

    def _check_partitions(self, call: api.Reprocess, trial: bool) -> None:
        count = self._runtime.stores.events.partitions
        if call.partitions and (trial or not set(call.partitions) <= set(range(count))):
            raise InvalidInputError(
                f"partitions must be from 0 to {count - 1}, and not in a dry run"
            )
