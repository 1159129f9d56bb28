"""Asks the live projections how far they have come, and waits for them."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence

from afterlog.projections.rows import Episode
from afterlog.projections.working.port import Tail
from afterlog.services.runtime import Runtime
from afterlog.streams.errors import UnavailableError
from afterlog.streams.journal import Appended
from afterlog.streams.log import Position

_RECHECK_SECONDS = 0.1


async def reach(runtime: Runtime, partition: int, offset: int) -> bool:
    """Waits until working memory has every record before `offset`. False if patience ran out."""
    deadline = time.monotonic() + runtime.stores.patience
    while not await runtime.live.working.wait(partition, offset, _RECHECK_SECONDS):
        if "projection" in runtime.faults or time.monotonic() >= deadline:
            return False
    return True


async def until_readable(runtime: Runtime, appended: Sequence[Appended]) -> bool:
    """The records are durable already, so an outage here is no reason to fail their write."""
    last = dict(sorted(record.position for record in appended))
    try:
        for partition, offset in last.items():
            if not await reach(runtime, partition, offset + 1):
                return False
    except UnavailableError:
        return False
    return True


async def first_writers(runtime: Runtime, subject_of: dict[str, str]) -> dict[str, str]:
    """Given id hashes with their subjects, the record that wrote each, if one has been folded."""
    tails = await _tails(runtime, subject_of.values())
    records = (entry.record for tail in tails.values() for entry in tail.entries)
    writers = {id_hash: record.id for record in records for id_hash in record.id_hashes}
    wholly_held = {subject for subject, tail in tails.items() if len(tail.entries) == tail.head.seq}
    rest = {h: s for h, s in subject_of.items() if h not in writers and s not in wholly_held}
    return writers | await runtime.live.tables.writers(rest)


async def last_turns(runtime: Runtime, subjects: Iterable[str]) -> dict[tuple[str, str], Episode]:
    """The latest turn of each session that working memory holds, by subject hash and session."""
    tails = await _tails(runtime, subjects)
    episodes = (row for tail in tails.values() for entry in tail.entries for row in entry.episodes)
    return {(episode.subject_hash, episode.session): episode for episode in episodes}


async def find_record(runtime: Runtime, subject_hash: str, record_id: str) -> Position | None:
    tail = (await _tails(runtime, [subject_hash])).get(subject_hash)
    held = (e.record for e in (tail.entries if tail else ()) if e.record.id == record_id)
    record = next(held, None) or await runtime.live.tables.record(subject_hash, record_id)
    return Position(runtime.journal.partition_of(subject_hash), record.offset) if record else None


async def _tails(runtime: Runtime, subjects: Iterable[str]) -> dict[str, Tail]:
    partitions: dict[int, dict[str, int]] = defaultdict(dict)
    for subject_hash in set(subjects):
        partitions[runtime.journal.partition_of(subject_hash)][subject_hash] = 0
    tails: dict[str, Tail] = {}
    for partition, after in partitions.items():
        if snapshot := await runtime.live.working.read(partition, after):
            tails |= snapshot.tails
    return tails
