"""Has the learned reader read the turns that were logged without a reading.

Those are an import's, a bulk add's, those of a time when the model was not there, and all turns
once a generation teaches it something new. A read does it for its own subject, and a background job
for the rest. Each logs what it found, and of two that race, the first counts.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate

from afterlog.errors import UnavailableError
from afterlog.projections.erased_rows import visible
from afterlog.projections.fold.episodes import logged_as
from afterlog.projections.fold.late_readings import Unread, events_of, is_of, to_read
from afterlog.projections.projector import Generation
from afterlog.projections.rows import Episode, Rows, Statement
from afterlog.services.core.progress import until_readable
from afterlog.services.core.runtime import Runtime
from afterlog.services.views.loading import Current
from afterlog.streams.events.messages import TurnsRead

_MOST_FOR_A_READ = 1000
"""A few seconds' work. A read that lacks more reads its newest sessions, and warns of the rest."""
_RECORDS_PER_STEP = 200
_SUBJECTS_AT_ONCE = 50


async def read_what_is_lacking(
    runtime: Runtime, currents: Sequence[Current], may_write: bool
) -> tuple[bool, int]:
    """Says whether the views have since grown, and how many of their messages are still unread."""
    has_read, left = False, 0
    for view, generation, is_stale, _ in currents if runtime.reader.is_wanted else ():
        if not view.episodes:
            continue
        unread = list(view.unread(generation.fold.rulebooks[view.episodes[0].tenant].edition))
        if not unread or not await runtime.reader.is_available():
            continue
        left += len(unread)
        if may_write and not is_stale and (some := _newest_sessions(unread)):
            with suppress(UnavailableError):
                rows = list(view.episodes), list(view.statements)
                events = await _read(runtime, generation, *rows, some, urgent=True)
                if events and await until_readable(
                    runtime, await runtime.journal.append_under(events)
                ):
                    has_read, left = True, left - len(some)
    return has_read, left


def _newest_sessions(unread: list[Episode]) -> list[Episode]:
    sizes = Counter(turn.session for turn in reversed(unread))
    totals = accumulate(sizes.values())
    taken = {name for name, total in zip(sizes, totals, strict=True) if total <= _MOST_FOR_A_READ}
    return [turn for turn in unread if turn.session in taken]


async def read_backlog(runtime: Runtime, generation: Generation, partition: int) -> bool:
    """Moves on by one batch of what the generation has flushed. False if there is no more to do."""
    tables, rulebooks = generation.tables, generation.fold.rulebooks
    if not runtime.reader.is_wanted:
        return False
    done, flushed = await tables.readings.read(partition), await tables.checkpoints.read(partition)
    if done.offset >= flushed.offset:
        return False
    partitions = runtime.stores.events.partitions
    for end in (flushed.offset, min(flushed.offset, done.offset + _RECORDS_PER_STEP)):
        found = await tables.editions(partition, partitions, done.offset, end)
        subjects = {s for s, tenant, start in found if not is_of(start, rulebooks[tenant].edition)}
        if not subjects or end - done.offset <= _RECORDS_PER_STEP:
            break
    ordered = sorted(subjects)
    for start in range(0, len(ordered), _SUBJECTS_AT_ONCE):
        rows = await tables.rows(ordered[start : start + _SUBJECTS_AT_ONCE], flushed.offset)
        (await tables.checkpoints.read(partition)).require(flushed)
        if not await _read_subjects(runtime, generation, visible(rows, runtime.control.erasures)):
            return False
    await tables.readings.advance(partition, done, end)
    return end < flushed.offset


async def _read_subjects(runtime: Runtime, generation: Generation, rows: Rows) -> bool:
    """False if there is no model."""
    by_subject: dict[str, Rows] = defaultdict(lambda: Rows([], [], []))
    for episode in rows.episodes:
        by_subject[episode.subject_hash].episodes.append(episode)
    for statement in rows.statements:
        by_subject[statement.subject_hash].statements.append(statement)
    for note in rows.notes:
        by_subject[note.subject_hash].notes.append(note)
    events = []
    for episodes, statements, notes in by_subject.values():
        edition = generation.fold.rulebooks[episodes[0].tenant].edition if episodes else ""
        if unread := Unread().of(episodes, notes, edition):
            found = await _read(runtime, generation, episodes, statements, unread, urgent=False)
            if not found:
                return False
            events += found
    await runtime.journal.append_under(events)
    return True


async def _read(
    runtime: Runtime,
    generation: Generation,
    episodes: Sequence[Episode],
    statements: Sequence[Statement],
    unread: Sequence[Episode],
    urgent: bool,
) -> list[tuple[TurnsRead, str]]:
    """Of one subject. Empty if there is no model."""
    rulebook, sessions = generation.fold.rulebooks[unread[0].tenant], to_read(episodes, unread)
    lacking = [t for turns in sessions for t in turns if not is_of(t.reading, rulebook.edition)]
    readings = await runtime.reader.read(list(map(logged_as, lacking)), rulebook, urgent)
    if readings is None:
        return []
    read = {t.id: replace(t, reading=each) for t, each in zip(lacking, readings, strict=True)}
    sessions = [[read.get(turn.id, turn) for turn in turns] for turns in sessions]
    return await runtime.reader.beside(
        lambda: list(events_of(sessions, unread, statements, rulebook)), urgent
    )
