"""The key store port: wrapped data keys, and a permanent marker for each that was destroyed."""

from collections.abc import AsyncIterator, Collection, Sequence
from typing import NamedTuple, Protocol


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
    """An outage raises UnavailableError."""

    async def put(self, keys: Sequence[StoredKey]) -> None:
        """Returns once all are durable. A key replaces one of its id, unless that was destroyed.

        Putting a key with nothing in `wrapped` destroys it.
        """

    async def get(self, ids: Collection[str]) -> dict[str, StoredKey]:
        """Sees every `put` that has returned, on any node. Unknown ids are left out."""

    async def of_subject(self, subject_hash: str) -> list[StoredKey]: ...

    async def scrub(self) -> None:
        """Removes from disk whatever copies of destroyed keys the store can remove at once."""

    def scan(self) -> AsyncIterator[list[StoredKey]]:
        """Every key, a batch at a time."""
