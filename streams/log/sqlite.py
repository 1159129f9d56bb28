"""The log and the key store of an embedded store, on SQLite."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal, TypeVar

import orjson

from afterlog.errors import AfterlogError, CorruptDataError, NewerFormatError, UnavailableError
from afterlog.streams.concurrency import Signal, Threads, settle
from afterlog.streams.log.port import Position, Record, Stored, StoredKey

T = TypeVar("T")
Write = Callable[[sqlite3.Connection], Any]


class Database:
    def __init__(self, path: Path, migrations: Sequence[str], *pragmas: str) -> None:
        """`migrations` is a list of scripts that only ever grows; SQLite counts those applied."""
        self._path = path
        path.touch(0o600)
        with self._explained():
            self._writer = self._connect("journal_mode = WAL", "synchronous = FULL", *pragmas)
            self._migrate(migrations)
            self._reader = self._connect("query_only = ON")
        self._thread = Threads("sqlite")
        self._waiting: list[tuple[Write, asyncio.Future[Any]]] = []
        self._committer: asyncio.Task[None] | None = None
        self.commits = 0
        """How many have ended, well or not. It rises before their writers hear of them."""

    async def write(self, change: Callable[[sqlite3.Connection], T]) -> T:
        """Returns the change's result once it is on disk."""
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.append((change, future))
        if self._committer is None:
            self._committer = asyncio.create_task(self._commit_waiting())
        return await future

    @contextmanager
    def select(self, sql: str, *parameters: object) -> Iterator[sqlite3.Cursor]:
        """Runs in the caller's thread: a short indexed read costs less than handing it over."""
        with self._explained(), closing(self._reader.execute(sql, parameters)) as cursor:
            yield cursor

    async def truncate_wal(self) -> None:
        """Old versions of pages stay in the write-ahead log until this is done."""

        def truncate() -> None:
            with self._explained():
                busy, *_ = self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if busy:
                raise UnavailableError(f"Another program is reading {self._path}.")

        await self._thread.run(truncate)

    async def close(self) -> None:
        if self._committer:
            await self._committer
        self._thread.close()
        self._reader.close()
        self._writer.close()

    async def _commit_waiting(self) -> None:
        try:
            while self._waiting:
                group, self._waiting = self._waiting, []
                await self._commit_group(group)
        finally:
            self._committer = None

    async def _commit_group(self, group: list[tuple[Write, asyncio.Future[Any]]]) -> None:
        results: list[Any] = [None] * len(group)
        failure = None
        try:
            results = await self._thread.run(lambda: self._commit([change for change, _ in group]))
        except Exception as error:  # noqa: BLE001 (every writer in the group gets it)
            failure = error
        for (_, future), result in zip(group, results, strict=True):
            settle(future, result, failure)

    def _commit(self, changes: list[Write]) -> list[Any]:
        try:
            with self._explained(), self._writer:
                self._writer.execute("BEGIN IMMEDIATE")
                return [change(self._writer) for change in changes]
        finally:
            self.commits += 1

    def _connect(self, *pragmas: str) -> sqlite3.Connection:
        connection = sqlite3.connect(self._path, isolation_level=None, check_same_thread=False)
        for pragma in pragmas:
            connection.execute(f"PRAGMA {pragma}")
        return connection

    def _migrate(self, migrations: Sequence[str]) -> None:
        (applied,) = self._writer.execute("PRAGMA user_version").fetchone()
        if applied > len(migrations):
            raise NewerFormatError(
                f"{self._path} was written by a later release of Afterlog. Upgrade Afterlog; "
                "the file has not been touched."
            )
        for number, script in enumerate(migrations[applied:], applied + 1):
            self._writer.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def _explain(self, error: sqlite3.Error) -> AfterlogError:
        if getattr(error, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
            return CorruptDataError(f"{self._path} is damaged: {error}. Restore it from a backup.")
        return UnavailableError(f"Cannot use {self._path}: {error}.")


_LOG_MIGRATIONS = [
    """
    CREATE TABLE events (offset INTEGER PRIMARY KEY, key BLOB NOT NULL, value BLOB NOT NULL);
    CREATE TABLE control (offset INTEGER PRIMARY KEY, key BLOB NOT NULL, value BLOB NOT NULL)
    """,
    "CREATE TABLE erasures (offset INTEGER PRIMARY KEY, key BLOB NOT NULL, value BLOB NOT NULL)",
]
_READ_BYTES = 512 * 1024


def open_log_file(path: Path) -> Database:
    return Database(path, _LOG_MIGRATIONS)


class SqliteLog:
    partitions = 1

    def __init__(self, database: Database, table: Literal["events", "control", "erasures"]) -> None:
        self._database = database
        self._table = table
        self._end_sql = f"SELECT coalesce(max(offset) + 1, 0) FROM {table}"
        self._appended = Signal()
        self._known_end, self._known_after = 0, -1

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

    async def ends(self) -> list[int]:
        return [self._end()]

    async def wait(self, partition: int, offset: int, timeout: float) -> bool:
        return await self._appended.until(lambda: self._end() > offset, timeout)

    def _end(self) -> int:
        """One process holds the file, so the end moves only with its own commits."""
        if (commits := self._database.commits) != self._known_after:
            with self._database.select(self._end_sql) as rows:
                self._known_end, self._known_after = rows.fetchone()[0], commits
        return self._known_end


_KEY_MIGRATIONS = [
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
    return Database(path, _KEY_MIGRATIONS, "secure_delete = ON")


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

    async def recent(self, ids: Collection[str]) -> dict[str, StoredKey]:
        return {}

    async def of_subject(self, *subject_hashes: str) -> list[StoredKey]:
        wanted = orjson.dumps(subject_hashes).decode()
        return self._where("subject_hash IN (SELECT value FROM json_each(?))", wanted)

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
