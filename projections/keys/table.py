"""The key topic's projection.

The row with an empty id is the checkpoint. It goes in with the keys and comes out with them, so
one query tells both what the table holds and how far it can be trusted.
"""

import base64
import textwrap
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from afterlog.projections.clickhouse.client import ClickHouse
from afterlog.projections.clickhouse.migrations import SETTINGS
from afterlog.projections.clickhouse.old_parts import outlive_old_parts
from afterlog.projections.keys.records import merge
from afterlog.streams.errors import UnavailableError
from afterlog.streams.keys import StoredKey

_COLUMNS = """id String, destroyed Bool, subject_hash String, session_hash String, wrapped String,
    `offset` UInt64"""
_CREATE = f"""CREATE TABLE IF NOT EXISTS keys (
        {_COLUMNS}, INDEX by_subject subject_hash TYPE bloom_filter(0.001) GRANULARITY 16
    ) ENGINE = ReplacingMergeTree(`offset`) ORDER BY (id, destroyed)
    {textwrap.indent(SETTINGS, "    ").lstrip()}"""
_CHECKPOINT = StoredKey("", "", "", b"")
IDS_PER_QUERY = 2000  # A server takes 128 KiB for one parameter.


class Found(NamedTuple):
    keys: dict[str, StoredKey]
    checkpoint: int
    """They reflect every record of the topic before it."""


class KeyTable:
    def __init__(self, clickhouse: ClickHouse) -> None:
        self._clickhouse = clickhouse

    async def by_id(self, ids: Collection[str]) -> Found:
        return await self._find("id IN {ids:Array(String)}", ids=["", *ids])

    async def by_subject(self, subject_hash: str) -> Found:
        return await self._find("subject_hash IN ('', {subject:String})", subject=subject_hash)

    async def page(self, after: str) -> Found:
        following = f"""SELECT DISTINCT id FROM keys WHERE id > {{after:String}}
            ORDER BY id LIMIT {IDS_PER_QUERY}"""
        return await self._find(f"id IN (SELECT '' UNION ALL ({following}))", after=after)

    async def insert(self, keys: Sequence[tuple[int, StoredKey]], start: int, end: int) -> None:
        """Takes the keys from offset `start` up to `end`, unless earlier ones were lost."""
        intact = f"(SELECT max(`offset`) FROM keys WHERE id = '') >= {start:d}"
        await self._clickhouse.insert(
            f"keys SELECT * FROM input('{_COLUMNS}') WHERE {intact}",
            [_row(offset, key) for offset, key in [*keys, (end, _CHECKPOINT)]],
        )
        if not await self._clickhouse.record_parts():
            await self._create()

    async def lingering(self, ids: Collection[str] | None) -> list[StoredKey]:
        """The markers of destroyed keys that are still in the table, among these ids or all."""
        among = "" if ids is None else "AND id IN {ids:Array(String)}"
        rows = await self._clickhouse.select(
            f"""SELECT DISTINCT id, subject_hash, session_hash FROM keys
            WHERE NOT destroyed AND id IN (SELECT id FROM keys WHERE destroyed {among})
            LIMIT {IDS_PER_QUERY}""",
            ids=list(ids or ()),
        )
        return [StoredKey(key_id, subject, session, None) for key_id, subject, session in rows]

    async def delete(self, ids: list[str]) -> None:
        """Rewrites the parts that hold these keys, and keeps their markers."""
        await self._clickhouse.command(
            """ALTER TABLE keys DELETE WHERE id IN {ids:Array(String)} AND NOT destroyed
            SETTINGS mutations_sync = 2""",
            ids=ids,
        )

    async def outlive_old_parts(self) -> None:
        await outlive_old_parts(self._clickhouse, ["keys"], "destroyed keys")

    async def _create(self) -> None:
        await self._clickhouse.command(_CREATE)
        await self._clickhouse.inspect_parts()  # It gives a new table its settings.

    async def _find(self, condition: str, **parameters: object) -> Found:
        sql = f"SELECT * FROM keys WHERE {condition} ORDER BY `offset`"
        try:
            rows = await self._clickhouse.select_whole(sql, **parameters)
        except UnavailableError:
            await self._create()
            rows = await self._clickhouse.select_whole(sql, **parameters)
        checkpoint = max((row[-1] for row in rows if not row[0]), default=0)
        return Found(merge({}, (_key(row) for row in rows if row[0])), checkpoint)


def _row(offset: int, key: StoredKey) -> dict[str, object]:
    wrapped = base64.b64encode(key.wrapped or b"").decode()
    return key._asdict() | {"destroyed": key.wrapped is None, "wrapped": wrapped, "offset": offset}


def _key(row: list[Any]) -> StoredKey:
    key_id, destroyed, subject_hash, session_hash, wrapped, _ = row
    material = None if destroyed else base64.b64decode(wrapped)
    return StoredKey(key_id, subject_hash, session_hash, material)
