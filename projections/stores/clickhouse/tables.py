"""One generation's tables, and the table of vectors that all generations share.

A row may be there twice, as ClickHouse removes repeats only when it merges, and rows past the
checkpoint may be half written. So every query takes each row once, and stops at an offset.
"""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar
from zlib import crc32

from afterlog.projections.links import LINK_NOTES
from afterlog.projections.rows import (
    Entry,
    Episode,
    Head,
    NoteRow,
    Quarantined,
    ReceiptRow,
    RecordRow,
    Rows,
    Statement,
    VectorRow,
)
from afterlog.projections.stores.clickhouse.checkpoints import Checkpoints
from afterlog.projections.stores.clickhouse.client import ClickHouse, chunks
from afterlog.projections.stores.clickhouse.dead_letters import QuarantineTable
from afterlog.projections.stores.clickhouse.schema import (
    PARTITION,
    VECTOR_TABLES,
    generation_tables,
)
from afterlog.streams.concurrency import Batcher
from afterlog.streams.events.messages import ReadThrough

TABLE_OF = {
    RecordRow: "records",
    Episode: "episodes",
    Statement: "facts",
    NoteRow: "notes",
    ReceiptRow: "receipts",
}

_MANY_IDS = 400
_PROMPTS_PER_SESSION = 16
_LINGER_SECONDS = 0.005
_NO_OFFSET = 2**63
_WITHIN = f"""`offset` >= {{start:UInt64}} AND `offset` < {{before:UInt64}}
            AND `offset` >= arrayElement({{starts:Array(UInt64)}}, {PARTITION} + 1)
            AND `offset` < arrayElement({{ends:Array(UInt64)}}, {PARTITION} + 1)"""
"""Each partition has its own offsets. Their overall bounds are for the index."""

Row = TypeVar("Row", RecordRow, Episode, Statement, NoteRow, ReceiptRow)
Held = TypeVar("Held", Episode, Statement, NoteRow)


class _Stretch(NamedTuple):
    partition: int
    partitions: int
    start: int
    before: int


class Tables:
    def __init__(self, clickhouse: ClickHouse, generation: int) -> None:
        self.clickhouse = clickhouse
        """For the queries in queries/, which are the only others to send SQL."""
        self._g = f"g{generation}"
        self._inserts = Batcher(self._insert, _LINGER_SECONDS)
        self._editions: dict[ClickHouse, Batcher[_Stretch, list[list[Any]]]] = {
            shard: Batcher(partial(self._editions_in, shard)) for shard in clickhouse.shards
        }
        self.checkpoints = Checkpoints(clickhouse, self._g, generation_tables(generation))
        self.readings = Checkpoints(
            clickhouse, f"{self._g} readings", generation_tables(generation)
        )
        """How far the learned reader has been through them."""
        self.quarantine = QuarantineTable(clickhouse, generation)
        self._names = generation_tables(generation)
        self._sweeps: dict[str, Checkpoints] = {}

    def sweep(self, teaching_id: str) -> Checkpoints:
        """How far the learned reader has been through one tenant, under that teaching."""
        checkpoints = Checkpoints(self.clickhouse, f"{self._g} teaching {teaching_id}", self._names)
        return self._sweeps.setdefault(teaching_id, checkpoints)

    async def insert(self, entries: Sequence[Entry], quarantined: Sequence[Quarantined]) -> None:
        """Partitions that flush at once share one insert a table."""
        await self._inserts.submit((entries, quarantined))

    async def _insert(self, flushes: list[tuple[Sequence[Entry], Sequence[Quarantined]]]) -> None:
        insert, g = self.clickhouse.insert, self._g
        entries = [entry for some, _ in flushes for entry in some]
        quarantined = [record for _, some in flushes for record in some]
        rows = Rows.of(entries)
        await insert(f"into_episodes_{g}", rows.episodes)
        await insert(f"into_facts_{g}", rows.statements)
        await insert(f"into_notes_{g}", rows.notes)
        await insert(f"into_receipts_{g}", [row for entry in entries for row in entry.receipts])
        await insert(f"records_{g}", [entry.record for entry in entries])
        await insert(f"quarantine_{g}", quarantined)

    async def head(self, subject_hash: str, before: int) -> Head:
        rows = await self.clickhouse.shard_of(subject_hash).select(
            f"""SELECT seq, chain, recorded_us FROM records_{self._g}
            PREWHERE subject_hash = {{subject:String}} AND `offset` < {{before:UInt64}}
            ORDER BY seq DESC LIMIT 1""",
            subject=subject_hash,
            before=before,
        )
        return Head(*rows[0]) if rows else Head()

    async def history(self, subject_hash: str, before: int, after_seq: int) -> tuple[Rows, Head]:
        """One subject's rows after a place in its chain, in order, and the head that they reach."""
        episodes, statements, head, notes = await asyncio.gather(  # The slowest starts first.
            self._history_in(Episode, subject_hash, before, after_seq),
            self._history_in(Statement, subject_hash, before, after_seq),
            self.head(subject_hash, before),
            self._history_in(NoteRow, subject_hash, before, after_seq),
        )
        return Rows(episodes, statements, notes), head

    async def _history_in(
        self, row: type[Held], subject_hash: str, before: int, after_seq: int
    ) -> list[Held]:
        """A read waits for this. ClickHouse takes longer to plan a sort than we take to do one."""
        later = "AND seq > {after:UInt64}" if after_seq else ""
        rest = f"FROM {self.table_of(row)} PREWHERE subject_hash = {{subject:String}} {later}"
        shard = self.clickhouse.shard_of(subject_hash)
        rows = await shard.select_rows(row, rest, subject=subject_hash, after=after_seq)
        once = {(each.seq, each.n): each for each in rows if each.offset < before}
        return [once[place] for place in sorted(once)]

    async def rows(self, subjects: Collection[str], before: int, *, start: int = 0) -> Rows:
        """What the subjects' records from offset `start` up to `before` gave, in order."""
        episodes, statements, notes = await asyncio.gather(
            self.select(Episode, subjects, before, start=start),
            self.select(Statement, subjects, before, start=start),
            self.select(NoteRow, subjects, before, start=start),
        )
        return Rows(episodes, statements, notes)

    async def rows_within(
        self, subjects: Collection[str], spans: Mapping[int, range], partitions: int
    ) -> Rows:
        """The same for several partitions, given the offsets in each."""
        each = [spans.get(partition, range(0)) for partition in range(partitions)]
        key, rows = "subject_hash, seq, n", Rows([], [], [])
        within = f"""WHERE subject_hash IN {{subjects:Array(String)}}
            AND {_WITHIN}
            ORDER BY {key} LIMIT 1 BY {key}"""

        async def select(
            shard: ClickHouse, row: type[Held], some: list[str], found: list[Held]
        ) -> None:
            found += await shard.select_rows(
                row,
                f"FROM {self.table_of(row)} {within}",
                subjects=some,
                start=min(span.start for span in spans.values()),
                before=max(span.stop for span in spans.values()),
                starts=[span.start for span in each],
                ends=[span.stop for span in each],
                partitions=partitions,
            )

        for shard, some in self.clickhouse.by_shard(subjects):
            await asyncio.gather(
                select(shard, Episode, some, rows.episodes),
                select(shard, Statement, some, rows.statements),
                select(shard, NoteRow, some, rows.notes),
            )
        return rows

    async def select(
        self, row: type[Row], subjects: Collection[str], before: int, *, start: int = 0
    ) -> list[Row]:
        """As `rows`, from one table."""
        key = "subject_hash, seq" if row is RecordRow else "subject_hash, seq, n"
        shards = set(map(self.clickhouse.shard_of, subjects))
        return await (shards.pop() if len(shards) == 1 else self.clickhouse).select_rows(
            row,
            f"""FROM {self.table_of(row)} WHERE subject_hash IN {{subjects:Array(String)}}
            AND `offset` >= {{start:UInt64}} AND `offset` < {{before:UInt64}}
            ORDER BY {key} LIMIT 1 BY {key}""",
            subjects=list(subjects),
            start=start,
            before=before,
        )

    async def editions(
        self, partition: int, partitions: int, start: int, before: int
    ) -> list[tuple[str, str, str]]:
        """Each subject with messages or late readings at these offsets, its tenant, and how their
        readings start. Partitions that are asked about at once share the query.
        """
        asked = _Stretch(partition, partitions, start, before)
        found = await self._editions[self.clickhouse.shard_of_partition(partition)].submit(asked)
        return [(row[1], row[2], row[3]) for row in found if row[0] == partition]

    async def _editions_in(self, shard: ClickHouse, asked: list[_Stretch]) -> list[list[Any]]:
        starts, ends = [_NO_OFFSET] * asked[0].partitions, [0] * asked[0].partitions
        for partition, _, start, before in asked:
            starts[partition] = min(starts[partition], start)
            ends[partition] = max(ends[partition], before)
        return await shard.select(
            f"""SELECT DISTINCT {PARTITION}, subject_hash, tenant, splitByChar(',', reading)[1]
            FROM episodes_{self._g} WHERE kind = 'message' AND {_WITHIN}
            UNION ALL SELECT DISTINCT {PARTITION}, subject_hash, tenant,
                concat('{{"edition":', JSONExtractRaw(body, 'edition'))
            FROM notes_{self._g} PREWHERE type = '{ReadThrough.type}' AND {_WITHIN}""",
            start=min(starts),
            before=max(ends),
            starts=starts,
            ends=ends,
            partitions=len(ends),
        )

    def table_of(self, row: type) -> str:
        return f"{TABLE_OF[row]}_{self._g}"

    async def state_records(self, subjects: Collection[str], before: int) -> list[RecordRow]:
        """The records that the fold's state rests on, in order: each last one, and the writes."""
        rest = f"""FROM records_{self._g}
            PREWHERE subject_hash IN {{subjects:Array(String)}} AND `offset` < {{before:UInt64}}
            ORDER BY subject_hash, seq DESC
            LIMIT 1 BY subject_hash, if(empty(id_hashes), 0, seq)"""
        rows: list[RecordRow] = []
        for shard, some in self.clickhouse.by_shard(subjects):
            rows += await shard.select_rows(RecordRow, rest, subjects=some, before=before)
        return rows[::-1]

    async def record(self, subject_hash: str, record_id: str) -> RecordRow | None:
        rows = await self.clickhouse.shard_of(subject_hash).select_rows(
            RecordRow,
            f"""FROM records_{self._g}
            WHERE subject_hash = {{subject:String}} AND id = {{record:String}}
            ORDER BY seq LIMIT 1""",
            subject=subject_hash,
            record=record_id,
        )
        return rows[0] if rows else None

    async def writes(self, subject_of: dict[str, str]) -> list[RecordRow]:
        """Given id hashes with their subjects, the records that wrote any of them."""
        rest = f"""FROM records_{self._g} WHERE subject_hash IN {{subjects:Array(String)}}
            AND arrayExists(h -> h IN {{ids:Array(String)}}, id_hashes)"""
        rows: list[RecordRow] = []
        if len(subject_of) > _MANY_IDS:  # An import's subjects are mostly new, and few beside ids.
            known = await self._known(set(subject_of.values()))
            subject_of = {id_hash: s for id_hash, s in subject_of.items() if s in known}
        for ids in chunks(subject_of):
            for shard, some in self.clickhouse.by_shard({subject_of[id_hash] for id_hash in ids}):
                rows += await shard.select_rows(RecordRow, rest, subjects=some, ids=ids)
        return rows

    async def _known(self, subjects: Collection[str]) -> set[str]:
        sql = f"""SELECT DISTINCT subject_hash FROM records_{self._g}
            PREWHERE subject_hash IN {{subjects:Array(String)}}"""
        known: set[str] = set()
        for shard, some in self.clickhouse.by_shard(subjects):
            known.update(row[0] for row in await shard.select(sql, subjects=some))
        return known

    async def ids_written(self, subject_hash: str, after_seq: int) -> list[str]:
        """The hashes of those that a subject's records past a place in its chain wrote."""
        rows = await self.clickhouse.shard_of(subject_hash).select(
            f"""SELECT arrayJoin(id_hashes) FROM records_{self._g}
            WHERE subject_hash = {{subject:String}} AND seq > {{seq:UInt64}}""",
            subject=subject_hash,
            seq=after_seq,
        )
        return [row[0] for row in rows]

    async def prompts_and_links(
        self, sessions_of: Mapping[str, Collection[str]], masks: Sequence[str]
    ) -> Rows:
        """Each session's last turns of the agent, its last with a mask, and the subjects' links.

        Thousands of ids would not fit a query's parameter, so sessions go by their checksums, and
        turns of others may come too.
        """
        theirs, rows = "subject_hash IN {subjects:Array(String)}", Rows([], [], [])
        for shard, subjects in self.clickhouse.by_shard(sessions_of):
            turns, notes = await asyncio.gather(
                shard.select_rows(
                    Episode,
                    f"""FROM episodes_{self._g} PREWHERE {theirs}
                    AND has({{sessions:Array(UInt32)}}, CRC32(session))
                    WHERE role = 'assistant' OR multiSearchAny(text, {{masks:Array(String)}})
                    ORDER BY seq DESC, n DESC
                    LIMIT {_PROMPTS_PER_SESSION} BY subject_hash, session,
                    multiSearchAny(text, {{masks:Array(String)}})""",
                    subjects=subjects,
                    masks=list(masks),
                    sessions=list({crc32(n.encode()) for s in subjects for n in sessions_of[s]}),
                ),
                shard.select_rows(
                    NoteRow,
                    f"FROM notes_{self._g} PREWHERE {theirs} AND type IN {{types:Array(String)}}",
                    subjects=subjects,
                    types=sorted(LINK_NOTES),
                ),
            )
            rows.episodes.extend(turns)
            rows.notes.extend(notes)
        return rows


class VectorTable:
    """Of one model. All generations share it, so a rebuild embeds nothing twice."""

    def __init__(self, clickhouse: ClickHouse, model: str) -> None:
        self._clickhouse = clickhouse
        self._model = model

    def checkpoints(self, generation: int) -> Checkpoints:
        """A generation has its own, since its rules may find facts that others did not."""
        name = f"g{generation} vectors {self._model}"
        return Checkpoints(self._clickhouse, name, VECTOR_TABLES)

    async def insert(self, rows: Sequence[VectorRow]) -> None:
        await self._clickhouse.insert("into_vectors", rows)

    async def by_digest(self, subject_hash: str) -> dict[str, str]:
        sql = """SELECT digest, vectors FROM vectors
            PREWHERE subject_hash = {subject:String} AND model = {model:String}"""
        shard = self._clickhouse.shard_of(subject_hash)
        found = await shard.select_columns(sql, subject=subject_hash, model=self._model)
        return dict(zip(*found, strict=True))

    async def held(self, subjects: Collection[str]) -> set[tuple[str, str, str]]:
        """The subject hash, source and digest of each row that these subjects have."""
        sql = """SELECT subject_hash, source, digest FROM vectors
            WHERE subject_hash IN {subjects:Array(String)} AND model = {model:String}"""
        held: set[tuple[str, str, str]] = set()
        for shard, some in self._clickhouse.by_shard(subjects):
            rows = await shard.select(sql, subjects=some, model=self._model)
            held.update((row[0], row[1], row[2]) for row in rows)
        return held
