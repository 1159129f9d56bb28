"""Ids for lines that have none, the same on every run, so that a repeated import adds nothing."""

import hashlib
import json
import sqlite3
from typing import Any

from afterlog.services.importing.entries import BadLine, Entry
from afterlog.services.importing.options import quoted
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
            "CREATE TABLE seen (digest BLOB PRIMARY KEY, times INTEGER) WITHOUT ROWID;"
            "CREATE TABLE given (id BLOB PRIMARY KEY, digest BLOB) WITHOUT ROWID"
        )

    def identify(self, entry: Entry) -> Entry | BadLine:
        message = entry.message
        # Each file gives the ids that it would give alone.
        file = entry.place.file.encode(errors="surrogateescape")
        if message.get("id") is None:
            message.pop("id", None)
            digest = _digest(message)
            message["id"] = derived_id(
                MESSAGE_PREFIX, digest.hex(), str(self._count(digest + file))
            )
        elif entry.foreign and self._is_taken(message, file):
            return entry.place.bad(
                f"the id {quoted(message['id'])} is also that of an earlier, different message; "
                "if these are not ids of messages, leave them out with --column id="
            )
        return entry

    def close(self) -> None:
        self._counts.close()

    def _count(self, digest: bytes) -> int:
        row = self._counts.execute("SELECT times FROM seen WHERE digest = ?", (digest,)).fetchone()
        times: int = row[0] + 1 if row else 1
        self._counts.execute("INSERT OR REPLACE INTO seen VALUES (?, ?)", (digest, times))
        return times

    def _is_taken(self, message: dict[str, Any], file: bytes) -> bool:
        """A ticket's number, or a turn's, would make all messages but the first into repeats."""
        key = _digest([message.get(name) for name in ("user", "subject", "id")]) + file
        row = key, _digest(message)
        if self._counts.execute("INSERT OR IGNORE INTO given VALUES (?, ?)", row).rowcount:
            return False
        same = self._counts.execute("SELECT 1 FROM given WHERE id = ? AND digest = ?", row)
        return same.fetchone() is None


def _digest(value: object) -> bytes:
    return hashlib.blake2b(_canonical(value).encode(), digest_size=16).digest()
