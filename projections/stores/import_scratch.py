"""Scratch tables for one import, whose file may be larger than memory."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import itemgetter

Turn = tuple[int, str, str | None]
"""Its number in the order of arrival, its place in the file, and its time."""


class _Scratch:
    def __init__(self, tables: str) -> None:
        # With no name, SQLite keeps to its cache and then spills to a file that it has unlinked.
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript(f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -32768; {tables}")

    def close(self) -> None:
        self._db.close()


class SeenMessages(_Scratch):
    def __init__(self) -> None:
        super().__init__(
            "CREATE TABLE seen (digest BLOB PRIMARY KEY, times INTEGER) WITHOUT ROWID;"
            "CREATE TABLE given (id BLOB PRIMARY KEY, digest BLOB) WITHOUT ROWID"
        )

    def count(self, digest: bytes) -> int:
        """How often it has been seen, with this time."""
        row = self._db.execute("SELECT times FROM seen WHERE digest = ?", (digest,)).fetchone()
        times: int = row[0] + 1 if row else 1
        self._db.execute("INSERT OR REPLACE INTO seen VALUES (?, ?)", (digest, times))
        return times

    def claim(self, given_id: bytes, digest: bytes) -> bool:
        """False if a different message has had the id."""
        row = given_id, digest
        if self._db.execute("INSERT OR IGNORE INTO given VALUES (?, ?)", row).rowcount:
            return True
        same = self._db.execute("SELECT 1 FROM given WHERE id = ? AND digest = ?", row)
        return same.fetchone() is not None


class HeldTurns(_Scratch):
    def __init__(self) -> None:
        super().__init__(
            "CREATE TABLE turns (conversation TEXT, place TEXT, at TEXT, entry BLOB);"
            "CREATE TABLE slots (slot INTEGER PRIMARY KEY, turn INTEGER)"
        )

    def add(self, turns: Iterable[tuple[str, str, str | None, bytes]]) -> None:
        """Each is a conversation, a place in the file, a time, and the entry itself."""
        self._db.executemany("INSERT INTO turns VALUES (?, ?, ?, ?)", turns)

    def entries(self, order: Callable[[list[Turn]], Iterable[int]]) -> Iterator[bytes]:
        """Each conversation keeps the slots that it arrived in, and `order` says who takes each."""
        listed = self._db.execute("SELECT conversation, rowid, place, at FROM turns ORDER BY 1, 2")
        for _, group in groupby(listed, itemgetter(0)):
            turns: list[Turn] = [turn[1:] for turn in group]
            slots = zip((n for n, _, _ in turns), order(turns), strict=True)
            self._db.executemany("INSERT INTO slots VALUES (?, ?)", slots)
        query = "SELECT entry FROM slots CROSS JOIN turns ON turns.rowid = turn ORDER BY slot"
        return (data for (data,) in self._db.execute(query))
