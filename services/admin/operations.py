"""Reports on the projections, and waits for them.

Only the operator is told about the whole store. Any other caller's figures count the records of
its own tenant, so they do not move with another's traffic.
"""

import asyncio
import math
import time
from bisect import bisect_left
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from afterlog.api.feedback import Enrichment
from afterlog.api.generations import GenerationInfo
from afterlog.api.operations import GenerationStatus, Status, StoreStatus, Sync, Synced
from afterlog.errors import CorruptDataError, NewerFormatError, UnavailableError
from afterlog.projections.projector import Generation
from afterlog.projections.stores.clickhouse.checkpoints import Checkpoints, LostDataError
from afterlog.projections.stores.clickhouse.queries import statistics
from afterlog.projections.stores.clickhouse.tables import VectorTable
from afterlog.projections.stores.working_memory.port import snapshot_of
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.progress import ask_for_a_flush, wait_for
from afterlog.services.core.runtime import Runtime
from afterlog.services.governance.erasure.retention import pause_warning
from afterlog.services.views.reader_backlog import swept
from afterlog.streams.control.state import GenerationState
from afterlog.streams.crypto.sealing import read_envelope
from afterlog.streams.events import Event
from afterlog.streams.log.port import Stored, scan

_MOST_QUARANTINED = 10_000
_RETRY_SECONDS = 0.2
_REFILL_SECONDS = 30
"""How long `sync` waits for lost tables to be there again. Filling them may take longer."""


class Operations:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._backlog = _Backlog(runtime)

    async def sync(self, call: Sync, caller: Caller) -> Synced:
        control = self._runtime.control
        await control.refresh()
        ends, erasures = await self._runtime.ends(), set(control.erasures.unfinished)
        taught = list(control.teachings.tenants) if caller.role == "operator" else [caller.tenant]
        is_read = False

        async def behind() -> list[str]:
            nonlocal ends, is_read
            if not erasures.isdisjoint(control.erasures.unfinished):
                await control.refresh()  # Otherwise it hears of a worker's purge once a second.
                if not erasures.isdisjoint(control.erasures.unfinished):
                    return ["purge"]
            lag = await self.lag(ends)
            if not is_read and not lag.get("readings"):
                if "readings" in lag and any([await swept(self._runtime, t) < 1 for t in taught]):
                    return ["readings"]
                # Reading turns has logged records of its own, which must be taken in too.
                ends, is_read = await self._runtime.ends(), True
                lag = await self.lag(ends)
            if lag["working"] and not lag["tables"] and await _no_working_memory(self._runtime):
                del lag["working"]  # Reads do without it.
            return [name for name in lag if lag[name]]

        jobs = ["projection", "readings", "vectors", "purge"]
        deadline, refilled_by = time.monotonic() + (call.timeout or math.inf), math.inf
        while True:
            try:
                left = max(deadline - time.monotonic(), _RETRY_SECONDS)
                await wait_for(self._runtime, behind, left, jobs)
                return Synced()
            except UnavailableError as error:
                # While ClickHouse answers a ping, what fails there is a table being made again.
                is_refill = isinstance(error, LostDataError) or str(error).startswith("ClickHouse")
                refilled_by = min(refilled_by, time.monotonic() + _REFILL_SECONDS)
                if not is_refill or time.monotonic() >= min(deadline, refilled_by):
                    raise
                await self._runtime.stores.clickhouse.ping()
                await ask_for_a_flush(self._runtime)  # It shows a worker what has been lost.
                await asyncio.sleep(_RETRY_SECONDS)

    async def status(self, call: Status, caller: Caller) -> StoreStatus:
        runtime, control = self._runtime, self._runtime.control
        await control.refresh()
        ends, live = await runtime.ends(), runtime.live
        embedder = await runtime.vectorizer.embedder()
        kept = [state for state in control.state.generations.values() if state.status != "dropped"]
        reached = await self._reached(len(ends))
        lag = await self._lag(reached, ends, caller)
        tenant = None if caller.role == "operator" else caller.tenant
        generations = []
        for state in kept:
            generation = runtime.generation(state.number)
            offsets = await _offsets(runtime, generation.tables.checkpoints)
            flushed = await self._records_before(offsets, generation, tenant)
            own = {"number": state.number, "status": state.status, "started_at": state.started_at}
            generations.append(
                GenerationStatus.model_validate(own | {"records": flushed, "trial": state.trial})
            )
        records = sum(ends)
        if tenant:
            records = await self._records_before(reached["tables"], live, tenant) + lag["tables"]
        enrichment = await statistics.enrichment(live.tables, caller.tenant)
        warnings = [rules_warning(runtime), pause_warning(runtime), _enrichment_warning(enrichment)]
        return StoreStatus(
            mode=runtime.stores.mode,
            location="" if tenant else runtime.stores.location,
            tenant=caller.tenant,
            records=records,
            **await statistics.counts(live.tables, caller.tenant),
            quarantined=await self._quarantined(tenant),
            embedder=embedder.label if embedder else None,
            lag=lag,
            generation=live.number,
            generations=generations,
            feedback=await statistics.feedback(live.tables, caller.tenant),
            enrichment=enrichment,
            erasures_unfinished=sum(
                each.tenant == caller.tenant for each in control.erasures.unfinished.values()
            ),
            warnings=[
                *filter(None, [*warnings, await _no_reader(runtime), await _no_embedder(runtime)]),
                *await _no_working_memory(runtime),
                *_faults(runtime, caller),
            ],
        )

    async def lag(self, ends: list[int], caller: Caller | None = None) -> dict[str, int]:
        """For each projection, how many records before these offsets it has yet to take in."""
        return await self._lag(await self._reached(len(ends)), ends, caller)

    async def _lag(
        self, reached: dict[str, list[int]], ends: list[int], caller: Caller | None
    ) -> dict[str, int]:
        if caller and caller.role != "operator":
            return await self._backlog.of(caller.tenant, reached, ends)
        return {
            name: sum(max(end - offset, 0) for end, offset in zip(ends, offsets, strict=True))
            for name, offsets in reached.items()
        }

    async def _reached(self, partitions: int) -> dict[str, list[int]]:
        runtime, live = self._runtime, self._runtime.live
        snapshots = [await snapshot_of(live.working, number, {}) for number in range(partitions)]
        offsets = {
            "working": [snapshot.applied if snapshot else 0 for snapshot in snapshots],
            "tables": await _offsets(runtime, live.tables.checkpoints),
        }
        if embedder := await runtime.vectorizer.embedder():
            table = VectorTable(runtime.stores.clickhouse, embedder.name)
            offsets["vectors"] = await _offsets(runtime, table.checkpoints(live.number))
        if await runtime.reader.is_available():
            offsets["readings"] = await _offsets(runtime, live.tables.readings)
        return offsets

    async def _records_before(
        self, offsets: list[int], generation: Generation, tenant: str | None
    ) -> int:
        if tenant is None or not any(offsets):
            return sum(offsets)
        return await statistics.records_before(generation.tables, tenant, offsets)

    async def _quarantined(self, tenant: str | None) -> int:
        runtime, table = self._runtime, self._runtime.live.tables.quarantine
        if tenant is None:
            return sum(await table.counts())
        rows = await table.own(await runtime.ends(), _MOST_QUARANTINED)
        one_each = {row.subject_hash: row for row in rows}.values()
        log = runtime.stores.events
        records = [r for row in one_each for r in await log.read(row.partition, row.offset, 1)]
        tenants = await _tenants_of(runtime, records)
        return sum(tenants.get(row.subject_hash) == tenant for row in rows)


@dataclass(slots=True)
class _Stretch:
    """Of one partition's log."""

    start: int = 0
    end: int = 0
    offsets: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    """Of its records, by tenant."""


class _Backlog:
    """Whose records the projections have yet to take in. Each is read from the log only once."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._stretches: dict[int, _Stretch] = defaultdict(_Stretch)
        self._lock = asyncio.Lock()

    async def of(
        self, tenant: str, reached: dict[str, list[int]], ends: list[int]
    ) -> dict[str, int]:
        lag = dict.fromkeys(reached, 0)
        async with self._lock:
            for partition, end in enumerate(ends):
                start = min(offsets[partition] for offsets in reached.values())
                own = (await self._stretch(partition, start, end)).offsets[tenant]
                for name, offsets in reached.items():
                    lag[name] += bisect_left(own, end) - bisect_left(
                        own, min(offsets[partition], end)
                    )
        return lag

    async def _stretch(self, partition: int, start: int, end: int) -> _Stretch:
        stretch = self._stretches[partition]
        if not stretch.start <= start <= stretch.end:
            stretch = self._stretches[partition] = _Stretch(start, start)
        stretch.start = start
        for offsets in stretch.offsets.values():
            del offsets[: bisect_left(offsets, start)]
        async for records in scan(self._runtime.stores.events, partition, stretch.end, end):
            tenants = await _tenants_of(self._runtime, records)
            for record in records:
                if tenant := tenants.get(record.key.hex()):
                    stretch.offsets[tenant].append(record.offset)
            stretch.end = records[-1].offset + 1
        return stretch


async def _tenants_of(runtime: Runtime, records: list[Stored]) -> dict[str, str]:
    """By subject hash. A record that is foreign, erased or unreadable names no tenant."""
    journal, envelopes, tenants = runtime.journal, [], {}
    for record in records:
        with suppress(CorruptDataError):
            envelopes.append(read_envelope(record, journal.secret))
    keys = await journal.keyring.for_opening({each.header.key_id for each in envelopes} - {""})
    for envelope in envelopes:
        with suppress(CorruptDataError, NewerFormatError, ValueError):
            if envelope.subject_hash not in tenants and isinstance(
                event := envelope.open(keys), Event
            ):
                tenants[envelope.subject_hash] = event.tenant
    return tenants


async def _no_working_memory(runtime: Runtime) -> list[str]:
    try:
        await runtime.live.working.read(0, {})
    except UnavailableError as error:
        return [f"{error} Reads go on without it, and are slower."]
    return []


async def _no_embedder(runtime: Runtime) -> str | None:
    if not runtime.vectorizer.is_wanted or await runtime.vectorizer.embedder():
        return None
    return (
        "The embedding model could not be loaded, so search goes by keywords alone. The process's "
        "log says why."
    )


async def _no_reader(runtime: Runtime) -> str | None:
    if not runtime.reader.is_wanted or await runtime.reader.is_available():
        return None
    return (
        "The reader's encoder could not be loaded, so facts come from the rules alone. The turns "
        "are read once it is there. The process's log says why."
    )


def _faults(runtime: Runtime, caller: Caller) -> list[str]:
    """A fault's own words may be about any tenant's work, or name the store's servers."""
    if caller.role == "operator":
        return list(map(str, runtime.faults.values()))
    jobs = dict.fromkeys(name.split()[0] for name in runtime.faults)
    return [f"The {job} job is held up. The operator's status says why." for job in jobs]


async def generation_info(runtime: Runtime, state: GenerationState) -> GenerationInfo:
    return GenerationInfo(
        number=state.number,
        status=state.status,
        started_at=state.started_at,
        records=sum(await _offsets(runtime, runtime.generation(state.number).tables.checkpoints)),
        rules=state.rules,
        embedder=state.embedder["name"] if state.embedder else None,
        trial=state.trial,
    )


def rules_warning(runtime: Runtime) -> str | None:
    """A process with no rules of its own has no quarrel with those that are live."""
    own, live = runtime.settings.generation_rules(), runtime.control.state.live
    command = "afterlog reprocess"
    if own.get("rules") and own["rules"] != live.rules.get("rules"):
        cause = "The rules in the settings differ from those"
    elif own.get("version") != live.rules.get("version"):
        cause = "This release's built-in rules are not the ones"
        if live.rules.get("rules"):
            command += " --keep-rules"
    else:
        return None
    return (
        f"{cause} that generation {live.number} was built under. Its own settings stay in force. "
        f"To apply the new ones to all that is stored, run `{command}`."
    )


async def _offsets(runtime: Runtime, checkpoints: Checkpoints) -> list[int]:
    return await checkpoints.offsets(runtime.stores.events.partitions)


def _enrichment_warning(account: Enrichment) -> str | None:
    if not account.paused:
        return None
    return (
        f"The enricher is paused by a fault of its endpoint: {account.last_problem}. Check "
        "llm.url, llm.model, llm.options, the key and its balance. An endpoint that refuses JSON "
        "schemas needs llm.response_format set to json_object or none. No work is lost meanwhile."
    )
