"""Tells that a message's id is new without asking ClickHouse.

Frameworks give every message an id, and nearly all are new. Working memory holds only a subject's
latest, so each `add` of a longer history would otherwise cost a query.
"""

from dataclasses import dataclass

from cachetools import LRUCache

from afterlog.projections.rows import RecordRow
from afterlog.services.runtime import Runtime

_CAPACITY = 200_000
"""In id hashes, of about a hundred bytes each."""
_SUBJECT_WEIGHT = 8


@dataclass(slots=True)
class _Written:
    id_hashes: set[str]
    seq: int
    """The subject's records up to this one are all in."""


class WrittenIds:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._subjects: LRUCache[str, _Written] = LRUCache(
            _CAPACITY, lambda written: min(len(written.id_hashes) + _SUBJECT_WEIGHT, _CAPACITY)
        )

    async def possible_repeats(self, subject_of: dict[str, str]) -> dict[str, str]:
        """Of id hashes with their subjects, it leaves out some that no folded record has."""
        subjects = set(subject_of.values())
        written = await self._of(*subjects) if len(subjects) == 1 else None
        if written is None:
            return subject_of
        return {h: subject for h, subject in subject_of.items() if h in written.id_hashes}

    async def _of(self, subject_hash: str) -> _Written | None:
        live, partition = self._runtime.live, self._runtime.journal.partition_of(subject_hash)
        written = self._subjects.get(subject_hash) or _Written(set(), 0)
        seq = written.seq
        snapshot = await live.working.read(partition, {subject_hash: seq})
        tail = snapshot.tails.get(subject_hash) if snapshot else None
        if tail is None:
            return None
        if tail.head.seq - len(tail.entries) > seq:
            rows = await self._runtime.stores.clickhouse.select(
                f"""SELECT arrayJoin(id_hashes) FROM {live.tables.table_of(RecordRow)}
                WHERE subject_hash = {{subject:String}} AND seq > {{seq:UInt64}}""",
                subject=subject_hash,
                seq=seq,
            )
            written.id_hashes.update(row[0] for row in rows)
        written.id_hashes.update(h for entry in tail.entries for h in entry.record.id_hashes)
        written.seq = max(written.seq, tail.head.seq)
        self._subjects[subject_hash] = written
        return written
