"""One SQLite file, with group commit: writes that arrive during a commit share the next one."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from afterlog.streams.errors import (
    AfterlogError,
    CorruptDataError,
    NewerFormatError,
    UnavailableError,
)
from afterlog.streams.threads import Threads, settle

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
        with self._explained(), self._writer:
            self._writer.execute("BEGIN IMMEDIATE")
            return [change(self._writer) for change in changes]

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
