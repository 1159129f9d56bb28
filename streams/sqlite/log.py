"""The log port on SQLite: one table for each log, with a single partition."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from afterlog.streams.log import Position, Record, Stored
from afterlog.streams.signals import Signal
from afterlog.streams.sqlite.database import Database

_MIGRATIONS = [
    """
    CREATE TABLE events (offset INTEGER PRIMARY KEY, key BLOB NOT NULL, value BLOB NOT NULL);
    CREATE TABLE control (offset INTEGER PRIMARY KEY, key BLOB NOT NULL, value BLOB NOT NULL)
    """
]
_READ_BYTES = 512 * 1024


def open_log_file(path: Path) -> Database:
    return Database(path, _MIGRATIONS)


class SqliteLog:
    partitions = 1

    def __init__(self, database: Database, table: Literal["events", "control"]) -> None:
        self._database = database
        self._table = table
        self._end_sql = f"SELECT coalesce(max(offset) + 1, 0) FROM {table}"
        self._appended = Signal()

    async def append(self, records: Sequence[Record]) -> list[Position]:
        def insert(connection: sqlite3.Connection) -> int:
            start: int = connection.execute(self._end_sql).fetchone()[0]
            connection.executemany(
                f"INSERT INTO {self._table} VALUES (?, ?, ?)",
                [(offset, *record) for offset, record in enumerate(records, start)],
            )
            return start

        try:
            start = await self._database.write(insert)
        finally:
            self._appended.notify()
        return [Position(0, start + index) for index in range(len(records))]

    async def read(self, partition: int, start: int, limit: int) -> list[Stored]:
        records, size = [], 0
        sql = f"SELECT * FROM {self._table} WHERE offset >= ? ORDER BY offset LIMIT ?"
        with self._database.select(sql, start, limit) as rows:
            for offset, key, value in rows:
                records.append(Stored(offset, key, value))
                size += len(value)
                if size >= _READ_BYTES:
                    break
        return records

    async def end(self, partition: int) -> int:
        return self._end()

    async def wait(self, partition: int, offset: int, timeout: float) -> bool:
        return await self._appended.until(lambda: self._end() > offset, timeout)

    def _end(self) -> int:
        with self._database.select(self._end_sql) as rows:
            return int(rows.fetchone()[0])
