"""Folds records again, and holds the result against what the live tables say."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import orjson

from afterlog.projections.batch import Batch, BatchFolder
from afterlog.projections.clickhouse.checkpoints import Checkpoint
from afterlog.projections.clickhouse.client import chunks
from afterlog.projections.clickhouse.tables import TABLE_OF
from afterlog.projections.erasing import is_erased
from afterlog.projections.rows import Episode, RecordRow, Statement
from afterlog.services.runtime import Runtime
from afterlog.streams.events.erasure import Erased
from afterlog.streams.events.receipts import ReadServed
from afterlog.streams.log import Stored
from afterlog.streams.times import to_micros

Finding = tuple[int, str, str]
"""An offset, a subject's hash if there is one, and what is wrong there."""


class Refold:
    """For one partition, from its start. Each batch builds on rows that earlier ones checked."""

    def __init__(self, runtime: Runtime, partition: int, checkpoint: Checkpoint) -> None:
        self._runtime = runtime
        self._live = runtime.live
        self._partition = partition
        self._checkpoint = checkpoint
        self._folder = BatchFolder(runtime.journal, self._live, partition)
        self._same_rules = same_rules(runtime)

    async def check(
        self, records: Sequence[Stored], subjects: Collection[str], start: int, end: int
    ) -> list[Finding]:
        """`records` are all that the log has for these subjects from `start` up to `end`."""
        flushed = self._checkpoint._replace(offset=start)
        batch = await self._folder.fold(records, flushed, await self._set_aside(start, end))
        await self._runtime.control.refresh()
        stored = [
            row
            for table in TABLE_OF
            for some in chunks(subjects)
            for row in await self._select(table, some, start, end)
        ]
        findings = [(q.offset, "", q.reason) for q in batch.quarantined if not q.subject_hash]
        findings += self._differences(batch, stored)
        findings += self._erasures_without_a_job(batch)
        findings += await self._receipts_against_chains(batch)
        return sorted(findings, key=lambda finding: finding[0])

    async def _set_aside(self, start: int, end: int) -> set[int]:
        """What failed to fold at the time. It may fold now, but the tables are right without it."""
        rows = await self._runtime.stores.clickhouse.select(
            f"""SELECT `offset` FROM quarantine_g{self._live.number}
            WHERE `partition` = {self._partition:d} AND `offset` BETWEEN {start:d} AND {end:d}"""
        )
        return {offset for (offset,) in rows}

    def _erasures_without_a_job(self, batch: Batch) -> Iterator[Finding]:
        for offset, event in batch.events.items():
            if isinstance(event, Erased) and event.id not in self._runtime.control.erasures.jobs:
                yield (
                    offset,
                    "",
                    "this erasure is missing from the control log, and so not in force",
                )

    async def _select(self, table: Any, subjects: list[str], start: int, end: int) -> list[Any]:
        # Every copy of a row, since a forged one could hide behind the true one.
        return await self._runtime.stores.clickhouse.select_rows(
            table,
            f"""FROM {self._live.tables.table_of(table)}
            WHERE subject_hash IN {{subjects:Array(String)}}
            AND `offset` >= {{start:UInt64}} AND `offset` < {{end:UInt64}}""",
            subjects=subjects,
            start=start,
            end=end,
        )

    def _differences(self, batch: Batch, stored: list[Any]) -> Iterator[Finding]:
        folded = [
            row
            for entry in batch.entries
            for row in (
                entry.record,
                *entry.episodes,
                *entry.statements,
                *entry.notes,
                *entry.receipts,
            )
        ]
        expected, found = self._by_place(folded), self._by_place(stored)
        for place in sorted(expected.keys() | found.keys()):
            offset, is_data, table, subject_hash = place
            if expected[place] == found[place]:
                continue
            if is_data:
                reason = f"the {table} table does not hold what the record says"
            elif not expected[place]:
                reason = "the projections hold a record that is no longer here in the log"
            else:
                reason = "the record is not the one that its subject's chain holds at this place"
            yield offset, subject_hash, reason

    def _by_place(self, rows: list[Any]) -> dict[tuple[int, bool, str, str], set[bytes]]:
        places = defaultdict(set)
        for row in rows:
            if (comparable := self._comparable(row)) is not None:
                place = (
                    row.offset,
                    type(row) is not RecordRow,
                    TABLE_OF[type(row)],
                    row.subject_hash,
                )
                places[place].add(orjson.dumps(comparable))
        return places

    def _comparable(self, row: Any) -> object:
        if isinstance(row, RecordRow):
            return replace(row, dialogue="")  # It cannot be made again once its key is gone.
        if is_erased(row, self._runtime.control.erasures):
            return None
        reads_alike = self._same_rules and not self._overlaps_an_erasure(row)
        if isinstance(row, Statement):
            return replace(row, confidence=float(row.confidence)) if reads_alike else None
        if isinstance(row, Episode) and not reads_alike:
            return replace(row, entities="", intent="")
        return row

    def _overlaps_an_erasure(self, row: Any) -> bool:
        """It may have been read beside turns whose keys are gone, which cannot be done again."""
        erasures = self._runtime.control.erasures
        requests = erasures.requests.get(row.subject_hash, ())
        for job in (erasures.jobs[r.erased.id] for r in requests if r.erased.extent != "items"):
            seen, until = job.seen_in(self._live.number), job.keys_destroyed_at
            is_early = until is None or row.recorded_us <= to_micros(until)
            if seen is not None and row.seq > seen and is_early:
                return True
        return False

    async def _receipts_against_chains(self, batch: Batch) -> list[Finding]:
        """A receipt holds the head that its read saw, so it vouches for the records before it."""
        claims = {
            entry.record.offset: (entry.record.subject_hash, event.head_chain)
            for entry in batch.entries
            if isinstance(event := batch.events.get(entry.record.offset), ReadServed)
            and event.head_seq
        }
        held = {entry.record.chain for entry in batch.entries}
        for some in chunks({chain for _, chain in claims.values()} - held):
            rows = await self._runtime.stores.clickhouse.select(
                f"""SELECT chain FROM {self._live.tables.table_of(RecordRow)}
                WHERE subject_hash IN {{subjects:Array(String)}}
                AND chain IN {{chains:Array(String)}}""",
                subjects=list({subject_hash for subject_hash, _ in claims.values()}),
                chains=some,
            )
            held.update(chain for (chain,) in rows)
        reason = "this receipt saw a chain that the records before it no longer give"
        return [(at, whose, reason) for at, (whose, chain) in claims.items() if chain not in held]


def same_rules(runtime: Runtime) -> bool:
    """Whether this release reads messages as the one that built the live generation did."""
    built_under = runtime.control.state.live.rules.get("version")
    return bool(runtime.settings.generation_rules().get("version") == built_under)
