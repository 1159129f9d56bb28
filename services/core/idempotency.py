"""Keeps a late try of a write from storing again what another try stored and an erasure took.

A server may be paused at any point of a call, while its client goes on to another. So a try has
its data key first, looks for its ids second, and appends last. If the look finds nothing, the other
try is logged after that key was. Whatever erases the other then finds the key too, and destroys it
or cuts the item from it. Each further key, as when records are sealed again, takes another look.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import nullcontext

from afterlog.api.ids import derived_id
from afterlog.errors import UnavailableError
from afterlog.projections.rows import RecordRow
from afterlog.projections.stores.working_memory.port import Tail, snapshot_of
from afterlog.services.core.progress import patiently, recent, tail_of
from afterlog.services.core.runtime import Runtime, WrittenIds
from afterlog.streams.events import AnyEvent
from afterlog.streams.events.messages import MessagesAdded
from afterlog.streams.journal import Appended
from afterlog.streams.log.port import Scope

Ids = dict[str, str]
"""Id hashes, each with its subject's."""


class Attempt:
    """One try of a write."""

    def __init__(self, runtime: Runtime, write_id: str, is_bulk: bool = False) -> None:
        self.mark = derived_id("", write_id)[:10]
        """It starts the ids of the call's records, by which one try knows another's."""
        self.checked_to = 0
        """The offset up to which the last look went, if it was for one subject, or else 0."""
        self._runtime = runtime
        self._erasure_offsets: list[int] = []
        """Any erasure past these overlaps the try."""
        self._is_bulk = is_bulk
        self._early_keys: set[str] = set()

    async def take_key(self, scope: Scope) -> None:
        """For a caller that looks for its ids itself next, which `append` then need not."""
        self._early_keys.add((await self._runtime.journal.keyring.for_sealing([scope]))[scope].id)

    async def writers(self, asked: Ids, expect_new: bool = True) -> dict[str, str]:
        """The record that wrote each. Nothing while a projection is down, since writes go on."""
        try:
            return await self._look_up(asked, expect_new)
        except UnavailableError:
            self.checked_to = 0
            return {}

    async def append(self, events: Sequence[AnyEvent], has_new_ids: bool = False) -> list[Appended]:
        """Leaves out what is written already. `has_new_ids`: this try made them all."""
        runtime, secret = self._runtime, self._runtime.journal.secret

        async def unwritten(events: Sequence[AnyEvent], key_ids: Collection[str]) -> list[AnyEvent]:
            nonlocal has_new_ids
            whose = [secret.subject_hash(event.tenant, event.subject) for event in events]
            is_checked = self._early_keys.issuperset(key_ids) and not self._lately_erased(whose)
            if has_new_ids or is_checked:
                has_new_ids = False  # If it is sealed again, its first record may have counted.
                return list(events)
            hashes = [
                [secret.id_hash(subject_hash, each) for each in event.unique_ids()]
                for event, subject_hash in zip(events, whose, strict=True)
            ]
            asked = {h: s for own, s in zip(hashes, whose, strict=True) for h in own}
            written = await self._written(asked)
            left = (_without(e, own, written) for e, own in zip(events, hashes, strict=True))
            return [event for event in left if event]

        return await runtime.journal.append(events, self.mark, unwritten)

    async def _written(self, asked: Ids) -> set[str]:
        """Just after an erasure of its subject, a write does not go on without the answer."""
        runtime, checked_to = self._runtime, self.checked_to
        written = set(await self.writers(asked))
        self.checked_to = min(self.checked_to, checked_to)
        await runtime.control.renew_lease()
        for subject_hash in self._lately_erased(asked.values()):
            own = {h: s for h, s in asked.items() if s == subject_hash and h not in written}
            if own:
                async with patiently(runtime):
                    await tail_of(runtime, subject_hash)  # It waits until the log is folded.
                    written.update(await self._first_writers(own))
        return written

    def _lately_erased(self, subjects: Collection[str]) -> set[str]:
        return {each for each in subjects if each in self._runtime.control.erasures.lately_erased}

    async def _look_up(self, asked: Ids, expect_new: bool) -> dict[str, str]:
        # An import asks about thousands of ids, and no customer waits for it.
        async with nullcontext() if self._is_bulk else patiently(self._runtime):
            self.checked_to = 0
            if expect_new:
                asked, self.checked_to = await _possible_repeats(self._runtime, asked)
            await self._runtime.control.renew_lease()  # On a fleet, that look has renewed it.
            self._erasure_offsets = self._erasure_offsets or self._runtime.control.erasures.offsets
            return await self._first_writers(asked) if asked else {}

    async def _first_writers(self, asked: Ids) -> dict[str, str]:
        return await first_writers(self._runtime, asked, self.mark, self._erasure_offsets)


async def append_once(
    runtime: Runtime, events: Sequence[AnyEvent], write_id: str
) -> list[Appended]:
    return await Attempt(runtime, write_id).append(events)


def _without(event: AnyEvent, id_hashes: list[str], written: set[str]) -> AnyEvent | None:
    if written.isdisjoint(id_hashes):
        return event
    if written.issuperset(id_hashes):
        return None
    if not isinstance(event, MessagesAdded):
        return event
    left = [m for m, each in zip(event.messages, id_hashes, strict=True) if each not in written]
    return event.model_copy(update={"messages": left})


async def _possible_repeats(runtime: Runtime, asked: Ids) -> tuple[Ids, int]:
    """Leaves out some that no record has, and says up to which offset it has looked.

    Frameworks give every message an id, and nearly all are new. Working memory holds only a
    subject's latest, so each write to a longer history would otherwise cost ClickHouse a query.
    """
    subjects = set(asked.values())
    if len(subjects) != 1:
        return asked, 0
    (subject_hash,) = subjects
    written = runtime.written_ids.get(subject_hash) or WrittenIds(set(), 0)
    seq, partition = written.seq, runtime.journal.partition_of(subject_hash)
    if runtime.settings.is_fleet:
        snapshot = (await recent(runtime, subject_hash, seq)).snapshot
    else:
        snapshot = await runtime.live.working.read(partition, {subject_hash: seq})
    if not snapshot or not (tail := snapshot.tails.get(subject_hash)):
        return asked, snapshot.applied if snapshot else 0
    if tail.head.seq - len(tail.entries) > seq:
        written.id_hashes.update(await runtime.live.tables.ids_written(subject_hash, seq))
    written.id_hashes.update(h for entry in tail.entries for h in entry.record.id_hashes)
    written.seq = max(written.seq, tail.head.seq)
    runtime.written_ids[subject_hash] = written
    return {h: s for h, s in asked.items() if h in written.id_hashes}, snapshot.applied


async def first_writers(
    runtime: Runtime,
    subject_of: dict[str, str],
    mark: str | None = None,
    began_at: Sequence[int] = (),
) -> dict[str, str]:
    """Given id hashes with their subjects, the record that wrote each, if one has been folded.

    An erased subject's ids are free again, but not for another try of the call that wrote them,
    whose records' ids start with `mark`, nor for a call that began before the erasure, at these
    offsets of the erasure log.
    """
    records = await _writes(runtime, subject_of)
    freed = await _freed_keys(runtime, records, began_at)
    current = (r for r in records if r.key_id not in freed or (mark and r.id.startswith(mark)))
    return {id_hash: record.id for record in current for id_hash in record.id_hashes}


async def erased_ids(runtime: Runtime, subject_of: dict[str, str]) -> set[str]:
    """Id hashes that were written before their subjects were erased whole."""
    records = await _writes(runtime, subject_of)
    freed = await _freed_keys(runtime, records)
    return {id_hash for each in records if each.key_id in freed for id_hash in each.id_hashes}


async def _writes(runtime: Runtime, subject_of: dict[str, str]) -> list[RecordRow]:
    tails = await _tails(runtime, set(subject_of.values()))
    records = [entry.record for tail in tails.values() for entry in tail.entries]
    # An id that is free again may have been written before, too.
    freed = await _freed_keys(runtime, records)
    held = {h for record in records if record.key_id not in freed for h in record.id_hashes}
    whole = {subject for subject, tail in tails.items() if len(tail.entries) == tail.head.seq}
    rest = {h: s for h, s in subject_of.items() if h not in held and s not in whole}
    return records + await runtime.live.tables.writes(rest)


async def _freed_keys(
    runtime: Runtime, records: Sequence[RecordRow], before: Sequence[int] = ()
) -> set[str]:
    """Those whose ids may be used again, by the erasures before these offsets or by all."""
    erasures, freed = runtime.control.erasures, set[str]()
    for subject_hash, history in (await erasures.of(r.subject_hash for r in records)).items():
        offset = before[erasures.partition_of(subject_hash)] if before else math.inf
        freed |= history.freed_keys(offset)
    return freed


async def _tails(runtime: Runtime, subjects: Collection[str]) -> dict[str, Tail]:
    """Those of several subjects, as in an import, go only as far as the workers have come."""
    if runtime.settings.is_fleet and len(subjects) == 1:
        (subject_hash,) = subjects
        snapshot = (await recent(runtime, subject_hash)).snapshot
        return snapshot.tails if snapshot else {}
    await runtime.control.refresh()
    partitions: dict[int, dict[str, int]] = defaultdict(dict)
    for subject_hash in subjects:
        partitions[runtime.journal.partition_of(subject_hash)][subject_hash] = 0
    tails: dict[str, Tail] = {}
    for partition, after in partitions.items():
        if snapshot := await snapshot_of(runtime.live.working, partition, after):
            tails |= snapshot.tails
    return tails
