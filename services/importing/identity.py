"""Ids for lines that have none, the same on every run, so that a repeated import adds nothing."""

import hashlib
import json
import sqlite3
from typing import Any

from afterlog.streams.ids import MESSAGE_PREFIX, derived_id

# Ids must never change, and the standard library's spelling of JSON is the steadiest.
_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


class DerivedIds:
    """Counts each content's occurrences, so that two identical lines are two messages."""

    def __init__(self) -> None:
        # With no name, SQLite keeps to its cache and then spills to a file that it has unlinked.
        self._counts = sqlite3.connect("", check_same_thread=False)
        self._counts.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA cache_size = -32768;"
            "CREATE TABLE seen (digest BLOB PRIMARY KEY, times INTEGER) WITHOUT ROWID"
        )

    def next_for(self, content: dict[str, Any]) -> str:
        digest = hashlib.blake2b(_canonical(content).encode(), digest_size=16).digest()
        return derived_id(MESSAGE_PREFIX, digest.hex(), str(self._count(digest)))

    def close(self) -> None:
        self._counts.close()

    def _count(self, digest: bytes) -> int:
        row = self._counts.execute("SELECT times FROM seen WHERE digest = ?", (digest,)).fetchone()
        times: int = row[0] + 1 if row else 1
        self._counts.execute("INSERT OR REPLACE INTO seen VALUES (?, ?)", (digest, times))
        return times
