"""The working memory port.

ClickHouse is written in batches, so the newest entries are only here. For each partition:

- Every entry from offset `flushed` up to `applied` is in its subject's tail.
- Every entry before `flushed` is in ClickHouse. Tails keep a window of those too, so that a live
  conversation is read without a query, until the subject has gone idle.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from afterlog.errors import UnavailableError
from afterlog.projections.rows import Entry, Head

WINDOW_BYTES = 32 * 1024
"""How much of a tail is kept once it is flushed: some twenty turns and their receipts."""


class Tail(NamedTuple):
    head: Head
    entries: list[Entry]
    """Consecutive, and ending at the head."""


class Snapshot(NamedTuple):
    applied: int
    flushed: int
    tails: dict[str, Tail]
    """A subject that is missing has nothing from `flushed` on."""

    def follows(self, subject_hash: str, seq: int, offset: int) -> bool:
        """Whether it leaves no gap after the subject's records up to a seq, or before an offset."""
        tail = self.tails.get(subject_hash)
        return tail.head.seq - len(tail.entries) <= seq if tail else offset >= self.flushed


class WorkingMemory(Protocol):
    """Of one generation. Each call is atomic. An outage raises UnavailableError."""

    async def read(self, partition: int, after: Mapping[str, int]) -> Snapshot | None:
        """For each subject hash, its entries past the given seq, as far as they are held.

        None if the partition has no checkpoint, when a missing subject would prove nothing.
        """

    async def publish(self, partition: int, start: int, end: int, entries: Sequence[Entry]) -> bool:
        """Adds the entries of the offsets from `start` up to `end`, leaving out those it has.

        If `applied` is missing or short of `start`, data was lost: nothing is written, and the
        answer is False.
        """

    async def settle(self, partition: int, flushed: int) -> None:
        """Takes note that ClickHouse has every entry before `flushed`. Never moves back.

        If `applied` is missing or short of `flushed`, the partition starts afresh from there, and
        none of its old tails is left anywhere. Once a record that `erases` is flushed, its
        subject's entries up to and including it are dropped. The head stays.
        """

    async def wait(self, partition: int, offset: int, timeout: float) -> bool:
        """Waits for `applied` to reach `offset`, and says whether it has."""

    async def drop(self) -> None:
        """Forgets all partitions."""


async def snapshot_of(
    working: WorkingMemory, partition: int, after: Mapping[str, int]
) -> Snapshot | None:
    """For those who can do without. One that is down then counts as one that is empty."""
    try:
        return await working.read(partition, after)
    except UnavailableError:
        return None


class FlushRequests(Protocol):
    """How a process that waits for ClickHouse tells a fleet's workers so. A request may be lost."""

    async def send(self) -> None: ...

    async def receive(self) -> bool:
        """Waits about a second for one that was sent since the last. For one task at a time."""
