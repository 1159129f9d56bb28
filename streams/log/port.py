"""The ports of the log and of the key store, which SQLite and Kafka each implement."""

from collections.abc import AsyncIterator, Collection, Sequence
from typing import NamedTuple, Protocol

MAX_RECORD_BYTES = 900 * 1024
"""Leaves room under the 1 MiB that a Kafka broker takes by default."""


class Record(NamedTuple):
    key: bytes
    value: bytes


class Position(NamedTuple):
    partition: int
    offset: int

    def __str__(self) -> str:
        return f"{self.partition}:{self.offset}"


class Stored(NamedTuple):
    offset: int
    key: bytes
    value: bytes


class Log(Protocol):
    """Offsets rise within a partition, and may have gaps. An outage raises UnavailableError."""

    @property
    def partitions(self) -> int: ...

    async def append(self, records: Sequence[Record]) -> list[Position]:
        """Returns once all are durable. Records of one key keep their order.

        After an error, some of them may be in the log all the same.
        """

    async def read(self, partition: int, start: int, limit: int) -> list[Stored]:
        """Up to `limit` records from `start` on, in bounded memory. Empty only at the end."""

    async def end(self, partition: int) -> int:
        """The offset after the last durable record."""

    async def ends(self) -> list[int]:
        """Of every partition."""

    async def wait(self, partition: int, offset: int, timeout: float) -> bool:
        """Waits for a record at or past `offset`, and says whether there is one."""


def partition_of(key: bytes, partitions: int) -> int:
    """Part of the stored format: another function would move subjects between partitions."""
    return int.from_bytes(key[:4]) % partitions


async def scan(
    log: Log, partition: int, start: int, end: int, batch: int = 1000
) -> AsyncIterator[list[Stored]]:
    """The records from `start` up to but not including `end`, a batch at a time."""
    while start < end:
        read = await log.read(partition, start, min(batch, end - start))
        records = [record for record in read if record.offset < end]
        if not records:
            return
        yield records
        start = records[-1].offset + 1


class Scope(NamedTuple):
    """What a key seals: one session, or with an empty session hash, the rest of a subject."""

    subject_hash: str
    session_hash: str


class StoredKey(NamedTuple):
    id: str
    subject_hash: str
    session_hash: str
    wrapped: bytes | None
    """None once destroyed."""


class KeyStore(Protocol):
    """Wrapped data keys, and a permanent marker for each that was destroyed.

    An outage raises UnavailableError.
    """

    async def put(self, keys: Sequence[StoredKey]) -> None:
        """Returns once all are durable. A key replaces one of its id, unless that was destroyed.

        Putting a key with nothing in `wrapped` destroys it.
        """

    async def get(self, ids: Collection[str]) -> dict[str, StoredKey]:
        """Sees every `put` that has returned, on any node. Unknown ids are left out."""

    async def recent(self, ids: Collection[str]) -> dict[str, StoredKey]:
        """Those that were put lately, if the store has a cheaper way to them than `get`.

        As with a cached key, it is for the caller to know of one that was destroyed long before.
        """

    async def of_subject(self, *subject_hashes: str) -> list[StoredKey]:
        """A key and its later forms, as `keyring` names them, are seen as of one moment."""

    async def scrub(self) -> None:
        """Removes from disk whatever copies of destroyed keys the store can remove at once."""

    def scan(self) -> AsyncIterator[list[StoredKey]]:
        """Every key, a batch at a time."""
