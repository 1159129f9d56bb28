"""The key store port on SQLite."""

from collections.abc import AsyncIterator, Collection, Sequence
from pathlib import Path

import orjson

from afterlog.streams.keys import StoredKey
from afterlog.streams.sqlite.database import Database

_MIGRATIONS = [
    """
    CREATE TABLE keys (
        id TEXT PRIMARY KEY, subject_hash TEXT NOT NULL, session_hash TEXT NOT NULL, wrapped BLOB
    ) WITHOUT ROWID;
    CREATE INDEX keys_by_subject ON keys (subject_hash)
    """
]
_PUT = """
    INSERT INTO keys VALUES (?, ?, ?, ?)
    ON CONFLICT (id) DO UPDATE SET wrapped = excluded.wrapped WHERE wrapped IS NOT NULL
"""


def open_key_file(path: Path) -> Database:
    return Database(path, _MIGRATIONS, "secure_delete = ON")


class SqliteKeyStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def put(self, keys: Sequence[StoredKey]) -> None:
        await self._database.write(lambda connection: connection.executemany(_PUT, keys).close())

    async def get(self, ids: Collection[str]) -> dict[str, StoredKey]:
        wanted = orjson.dumps(list(ids)).decode()
        return {
            key.id: key for key in self._where("id IN (SELECT value FROM json_each(?))", wanted)
        }

    async def of_subject(self, subject_hash: str) -> list[StoredKey]:
        return self._where("subject_hash = ?", subject_hash)

    async def scrub(self) -> None:
        await self._database.truncate_wal()

    async def scan(self) -> AsyncIterator[list[StoredKey]]:
        after = ""
        while keys := self._where("id > ? ORDER BY id LIMIT 1000", after):
            yield keys
            after = keys[-1].id

    def _where(self, condition: str, parameter: str) -> list[StoredKey]:
        with self._database.select(f"SELECT * FROM keys WHERE {condition}", parameter) as rows:
            return [StoredKey(*row) for row in rows]
