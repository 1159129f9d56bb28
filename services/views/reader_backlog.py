"""Has the learned reader read the turns that lack a reading under their tenant's edition.

Those are an import's, a bulk add's, those of a time when the model was not there, and all turns
once a generation or the tenant teaches it something new. A read does it for its own subject, and a
background job for the rest. Each logs what it found, and of two that race, the first counts.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from statistics import fmean

from afterlog.errors import UnavailableError
from afterlog.projections.erased_rows import visible
from afterlog.projections.fold.episodes import logged_as
from afterlog.projections.fold.late_readings import Unread, as_taught, events_of, is_of, to_read
from afterlog.projections.projector import Generation
from afterlog.projections.rows import Episode, Rows
from afterlog.projections.rulebook.rulebook import Rulebook
from afterlog.projections.stores.clickhouse.checkpoints import Checkpoint
from afterlog.projections.stores.clickhouse.queries.teaching import subjects_from
from afterlog.services.core.progress import until_readable
from afterlog.services.core.runtime import Runtime
from afterlog.services.views.cache import Current
from afterlog.services.views.teaching import edition_of, taught_rulebook
from afterlog.streams.events.messages import TurnsRead

_MOST_FOR_A_READ = 1000
"""A few seconds' work. A read that lacks more reads its newest sessions, and warns of the rest."""
_RECORDS_PER_STEP = 200
_SUBJECTS_AT_ONCE = 50
_DIGITS = 15
_SWEPT = 1 << 4 * _DIGITS
"""A sweep goes by subject hash, and its checkpoint is the first digits of the next one."""


async def read_what_is_lacking(
    runtime: Runtime, currents: Sequence[Current], may_write: bool
) -> tuple[bool, int]:
    """Says whether the views have since grown, and how many of their messages are still unread."""
    has_read, left = False, 0
    for view, generation, is_stale, _ in currents if runtime.reader.is_wanted else ():
        if not view.episodes:
            continue
        tenant = view.episodes[0].tenant
        unread = len(view.unread(edition_of(runtime, generation, tenant)))
        if not unread or not await runtime.reader.is_available():
            continue
        left += unread
        if may_write and not is_stale:
            with suppress(UnavailableError):
                rulebook = await taught_rulebook(runtime, generation, tenant)
                rows = Rows(list(view.episodes), list(view.statements), list(view.notes))
                lacking = list(view.unread(rulebook.edition))
                some = _newest_sessions(lacking)
                events = await read_turns(runtime, rulebook, rows, some, urgent=True)
                if not lacking or (
                    events
                    and await until_readable(runtime, await runtime.journal.append_under(events))
                ):
                    has_read, left = True, left - unread + len(lacking) - len(some)
    return has_read, left


def _newest_sessions(unread: list[Episode]) -> list[Episode]:
    sizes = Counter(turn.session for turn in reversed(unread))
    totals = accumulate(sizes.values())
    taken = {name for name, total in zip(sizes, totals, strict=True) if total <= _MOST_FOR_A_READ}
    return [turn for turn in unread if turn.session in taken]


async def read_backlog(runtime: Runtime, generation: Generation, partition: int) -> bool:
    """Moves on by one batch of what the generation has flushed. False if there is no more to do."""
    if not runtime.reader.is_wanted:
        return False
    is_behind = await _read_new_records(runtime, generation, partition)
    for tenant in list(runtime.control.teachings.tenants):
        is_behind |= await _sweep(runtime, generation, partition, tenant)
    return is_behind


async def _read_new_records(runtime: Runtime, generation: Generation, partition: int) -> bool:
    tables = generation.tables
    done, flushed = await tables.readings.read(partition), await tables.checkpoints.read(partition)
    if done.offset >= flushed.offset:
        return False
    # So any teaching that is not known here came after these records, and its sweep takes them.
    await runtime.control.refresh()
    partitions = runtime.stores.events.partitions
    for end in (flushed.offset, min(flushed.offset, done.offset + _RECORDS_PER_STEP)):
        found = await tables.editions(partition, partitions, done.offset, end)
        subjects = {
            subject_hash
            for subject_hash, tenant, start in found
            if not is_of(start, edition_of(runtime, generation, tenant))
        }
        if not subjects or end - done.offset <= _RECORDS_PER_STEP:
            break
    ordered = sorted(subjects)
    for start in range(0, len(ordered), _SUBJECTS_AT_ONCE):
        some = ordered[start : start + _SUBJECTS_AT_ONCE]
        if not await _read_subjects(runtime, generation, some, partition, flushed):
            return False
    await tables.readings.advance(partition, done, end)
    return end < flushed.offset


async def _sweep(runtime: Runtime, generation: Generation, partition: int, tenant: str) -> bool:
    """Reads one tenant's past under its new teaching, and holds up no other's backlog."""
    tables, switch = generation.tables, runtime.control.teachings.tenants[tenant].switch
    assert switch
    checkpoints = tables.sweep(switch.id)
    done = await checkpoints.reaching(partition, _SWEPT)
    if done.offset >= _SWEPT:
        return False
    flushed, start = await tables.checkpoints.read(partition), f"{done.offset:0{_DIGITS}x}"
    partitions = runtime.stores.events.partitions
    found = await subjects_from(tables, tenant, start, _SUBJECTS_AT_ONCE, partition, partitions)
    some = within(found, _MOST_FOR_A_READ)
    if some and not await _read_subjects(runtime, generation, some, partition, flushed):
        return False
    is_last = len(some) == len(found) < _SUBJECTS_AT_ONCE
    await checkpoints.advance(partition, done, _SWEPT if is_last else _number(some[-1]) + 1)
    return not is_last


async def swept(runtime: Runtime, tenant: str) -> float:
    """The share of its subjects that have been read under its teaching."""
    if not (switch := runtime.control.teachings.of(tenant).switch):
        return 1
    offsets = await runtime.live.tables.sweep(switch.id).offsets(runtime.stores.events.partitions)
    return fmean(offset / _SWEPT for offset in offsets)


def share_before(subject_hash: str) -> float:
    """Of any tenant's subjects, since hashes are spread evenly."""
    return _number(subject_hash) / _SWEPT


def _number(subject_hash: str) -> int:
    return int(subject_hash[:_DIGITS], 16)


def within(subjects: Sequence[tuple[str, int]], messages: int) -> list[str]:
    """The first of them, up to the one with which they have so many messages."""
    earlier = accumulate((count for _, count in subjects), initial=0)
    return [each for (each, _), n in zip(subjects, earlier, strict=False) if n < messages]


async def _read_subjects(
    runtime: Runtime,
    generation: Generation,
    subjects: Sequence[str],
    partition: int,
    flushed: Checkpoint,
) -> bool:
    """False if there is no model."""
    rows = await generation.tables.rows(subjects, flushed.offset)
    (await generation.tables.checkpoints.read(partition)).require(flushed)
    events = []
    for own in _by_subject(visible(rows, await runtime.control.erasures.of(subjects))):
        rulebook = await taught_rulebook(runtime, generation, own.episodes[0].tenant)
        if unread := Unread().of(own.episodes, own.notes, rulebook.edition):
            found = await read_turns(runtime, rulebook, own, unread, urgent=False)
            if not found:
                return False
            events += found
    await runtime.journal.append_under(events)
    return True


def _by_subject(rows: Rows) -> list[Rows]:
    """Of those that have episodes."""
    return [own for own in rows.by_subject().values() if own.episodes]


async def read_turns(
    runtime: Runtime, rulebook: Rulebook, rows: Rows, unread: Sequence[Episode], urgent: bool
) -> list[tuple[TurnsRead, str]]:
    """Of one subject, each with the key that it goes under. Empty if there is no model."""
    sessions = to_read(rows.episodes, unread)
    lacking = [t for turns in sessions for t in turns if not is_of(t.reading, rulebook.edition)]
    readings = await runtime.reader.read(list(map(logged_as, lacking)), rulebook, urgent)
    if readings is None:
        return []
    read = {t.id: replace(t, reading=each) for t, each in zip(lacking, readings, strict=True)}
    sessions = [[read.get(turn.id, turn) for turn in turns] for turns in sessions]
    return await runtime.reader.beside(
        lambda: list(events_of(as_taught(sessions, rows, rulebook), unread, rows, rulebook)), urgent
    )
