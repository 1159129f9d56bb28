"""The finished part of the erasure log, projected to ClickHouse for look-up.

The rows with no subject are the checkpoints. They come out with the events, so one
query tells both what the table holds and how far it can be trusted.
"""

from collections.abc import Collection, Sequence
from typing import Any

from afterlog.errors import UnavailableError
from afterlog.projections.stores.clickhouse.client import ClickHouse
from afterlog.projections.stores.clickhouse.schema import SETTINGS
from afterlog.streams.control.erasure_log import FIRST, Checkpoints, Logged, Search
from afterlog.streams.control.events import ControlEvent, HoldPlaced, HoldReleased, OptOutSet
from afterlog.streams.events import decode

_COLUMNS = """kind String, subject_hash String, place UInt64, `offset` UInt64, type String,
    version UInt16, id String, tenant String, generation UInt32, `rank` String, data String"""
# `kind` leads the key, so that a start finds the opt-outs without reading any erasure.
_CREATE = f"""CREATE TABLE IF NOT EXISTS erasure_log (
    {_COLUMNS}, INDEX by_id id TYPE bloom_filter(0.001) GRANULARITY 16
) ENGINE = ReplacingMergeTree(`offset`) ORDER BY (kind, subject_hash, place) {SETTINGS}"""
_CHECKPOINT, _OPT_OUT, _HOLD, _JOB = _KINDS = "checkpoint", "opt-out", "hold", "job"
_KIND_OF = {OptOutSet.type: _OPT_OUT, HoldPlaced.type: _HOLD, HoldReleased.type: _HOLD}
_SELECT = "SELECT subject_hash, place, `offset`, type, version, data FROM erasure_log"
_BATCH = "batch"
_ADVANCE = f"""INSERT INTO erasure_log (kind, place, `offset`)
    SELECT '{_CHECKPOINT}', {{partition:UInt64}}, {{stop:UInt64}} FROM erasure_log
    WHERE kind IN ('{_CHECKPOINT}', '{_BATCH}') AND subject_hash IN ('', {{batch:String}})
    HAVING countIf(kind = '{_BATCH}') > 0 AND {{start:UInt64}} <= greatest(
        {FIRST}, maxIf(`offset`, kind = '{_CHECKPOINT}' AND place = {{partition:UInt64}}))"""
_NARROWING = {
    "id": "id = {id:String}",
    "tenant": "tenant = {tenant:String}",
    "generation": "generation >= {generation:UInt32}",
    "rank": "`rank` <= {rank:String}",
}


class ErasureTable:
    def __init__(self, clickhouse: ClickHouse) -> None:
        self._clickhouse = clickhouse

    async def of(self, subjects: Collection[str]) -> tuple[list[Logged], Checkpoints]:
        rows = await self._select(
            f"""{_SELECT} WHERE kind IN {{kinds:Array(String)}}
            AND subject_hash IN {{subjects:Array(String)}}""",
            kinds=list(_KINDS),
            subjects=["", *subjects],
        )
        return [_logged(row) for row in rows if row[0]], _checkpoints(rows)

    async def opted_out(self) -> tuple[list[str], Checkpoints]:
        rows = await self._select(
            """SELECT subject_hash, place, `offset` FROM erasure_log
            WHERE kind IN {kinds:Array(String)}""",
            kinds=[_CHECKPOINT, _OPT_OUT],
        )
        return [row[0] for row in rows if row[0]], _checkpoints(rows)

    async def search(self, search: Search) -> list[Logged]:
        given = {n: value for n in _NARROWING if (value := getattr(search, n)) is not None}
        conditions = [
            "kind = {kind:String}",
            "type = {type:String}",
            *map(_NARROWING.__getitem__, given),
        ]
        where = " AND ".join(conditions)
        if search.limit:  # The ranks come first, so that the events themselves are not sorted.
            where += f""" AND `rank` IN (SELECT DISTINCT `rank` FROM erasure_log WHERE {where}
                ORDER BY `rank` DESC LIMIT {search.limit:d})"""
        rows = await self._select(
            f"{_SELECT} PREWHERE {where}",
            kind=_KIND_OF.get(search.type, _JOB),
            type=search.type,
            **given,
        )
        return list(map(_logged, rows))

    async def insert(self, logged: Sequence[Logged], partition: int, span: range) -> None:
        # The batch's own row shows that the table was not made anew between the two inserts.
        batch = f"{partition} {span.start} {span.stop}"
        own = _BLANK | {"kind": _BATCH, "subject_hash": batch, "place": 0, "offset": 0}
        await self._clickhouse.insert("erasure_log", [*map(_row, logged), own])
        if not await self._clickhouse.record_parts():
            await self._create()
        await self._clickhouse.command(
            _ADVANCE, partition=partition, batch=batch, start=span.start, stop=span.stop
        )

    async def _create(self) -> None:
        await self._clickhouse.command(_CREATE)
        await self._clickhouse.inspect_parts()  # It gives a new table its settings.

    async def _select(self, sql: str, **parameters: object) -> list[list[Any]]:
        try:
            return await self._clickhouse.select_whole(sql, **parameters)
        except UnavailableError:
            await self._create()
            return await self._clickhouse.select_whole(sql, **parameters)


_BLANK: dict[str, object] = {"type": "", "version": 0, "id": "", "tenant": ""}
_BLANK |= {"generation": 0, "rank": "", "data": ""}


def _row(logged: Logged) -> dict[str, object]:
    subject_hash, offset, event = logged
    return {
        "kind": _KIND_OF.get(event.type, _JOB),
        "subject_hash": subject_hash,
        "place": offset,
        "offset": offset,
        "type": event.type,
        "version": event.version,
        "id": logged.id,
        "tenant": logged.tenant,
        "generation": logged.generation,
        "rank": logged.rank,
        "data": event.encode().decode(),
    }


def _logged(row: list[Any]) -> Logged:
    subject_hash, _, offset, name, version, data = row
    return Logged(subject_hash, offset, decode(ControlEvent, name, version, data.encode()))


def _checkpoints(rows: list[list[Any]]) -> Checkpoints:
    return dict(sorted((row[1], row[2]) for row in rows if not row[0]))
