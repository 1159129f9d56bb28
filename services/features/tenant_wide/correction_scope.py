"""Works out which subjects a bulk correction is on, and what to log for each."""

from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Iterator, Sequence
from dataclasses import fields
from typing import NamedTuple

from afterlog.api.corrections import Correction, Effect
from afterlog.api.times import to_micros
from afterlog.projections.facts import Interval, present, timeline
from afterlog.projections.facts.corrections import (
    APPLIED,
    MARKS,
    marks,
    misreading,
    selects,
    struck,
)
from afterlog.projections.facts.retractions import Place, place_of
from afterlog.projections.rows import Episode, NoteRow, Origin, Statement
from afterlog.projections.stores.clickhouse.queries import filters
from afterlog.projections.stores.clickhouse.queries.filters import RowFilter
from afterlog.services.features.tenant_wide.bulk_views import Supposing
from afterlog.services.features.tenant_wide.snapshot import TenantSnapshot
from afterlog.streams.events import Actor
from afterlog.streams.events.facts import CorrectionApplied, CorrectionLifted, Misreading
from afterlog.streams.events.governance import FactShared

_PER_EVENT = 50


class Reach(NamedTuple):
    effects: list[tuple[Effect, Interval]]
    moment_us: int
    faulty: dict[str, range]
    """The ids by which a receipt would know what was wrong, and between which times it was."""


def reach_of(statements: Sequence[Statement], correction: str) -> Reach | None:
    """As things stood when its marks were logged, whatever has happened since."""
    applied = [s for s in statements if s.verdict == APPLIED and s.reference == correction]
    marked_us = max((mark.recorded_us for mark in applied), default=0)
    earlier = [
        s
        for s in statements
        if s.recorded_us <= marked_us and not (s.verdict in MARKS and s.reference == correction)
    ]
    if not (strikes := struck(applied, earlier)):
        return None
    moment = present(earlier, applied[0].at_us)
    comparison = _Comparison(timeline(earlier), timeline([*earlier, *applied]), strikes, moment)
    effects = [(effect, fact) for fact in comparison.after if (effect := comparison.on(fact))]
    # A rule's mistake is not in the message, but an agent's is.
    with_messages = not applied[0].covers
    faulty = {
        each: range(since_us, marked_us + 1)
        for effect, fact in effects
        if effect in ("retracted", "changed")
        for each, since_us in comparison.faults_of(fact, with_messages)
    }
    return Reach(effects, moment, faulty)


class _Comparison:
    def __init__(
        self, before: list[Interval], after: list[Interval], strikes: Collection[Place], moment: int
    ) -> None:
        self.after = after
        self._strikes = strikes
        self._moment = moment
        self._was = {place_of(s): fact for fact in before for s in fact.statements}
        self._standing = {place_of(s) for f in after if not f.retraction for s in f.statements}

    def on(self, fact: Interval) -> Effect | None:
        old = self._old(fact)
        if fact.retraction:
            # Where other evidence remains, the fact is reported as it stands on that.
            gone = old and self._standing.isdisjoint(map(place_of, old.statements))
            return "retracted" if old and gone and not old.retraction else None
        if fact.status(self._moment) == "active" and not (old and self._is_active(old)):
            return "restored"
        if old is None or self._standing_of(old) != self._standing_of(fact):
            return "changed"
        return "kept" if self._struck_in(old) else None

    def faults_of(self, fact: Interval, with_messages: bool) -> Iterator[tuple[str, int]]:
        old = self._old(fact)
        for statement in reversed(self._struck_in(old) if old else []):
            ids = [old.id if old else "", statement.id, statement.message_id * with_messages]
            yield from ((each, statement.recorded_us) for each in ids if each)

    def _old(self, fact: Interval) -> Interval | None:
        places = map(place_of, reversed(fact.statements))
        return next((self._was[place] for place in places if place in self._was), None)

    def _struck_in(self, fact: Interval) -> list[Statement]:
        return [statement for statement in fact.statements if place_of(statement) in self._strikes]

    def _is_active(self, fact: Interval) -> bool:
        return fact.status(self._moment) == "active"

    def _standing_of(self, fact: Interval) -> tuple[str, str, int | None]:
        return fact.status(self._moment), fact.state(self._moment), fact.due_us(self._moment)


async def fallen_copies(
    snapshot: TenantSnapshot, correction: str, supposing: Supposing
) -> dict[str, str]:
    """The id of each, with the hash of the shared subject that holds it.

    A copy has a trail in each linked subject that its evidence lies in, and falls only with all.
    """
    fallen: dict[str, str] = {}
    standing: set[str] = set()
    async for some in snapshot.batches(NoteRow, filters.SHARING_TRAILS):
        statements = await snapshot.rows(Statement, some)
        for subject_hash, notes in (
            await snapshot.rows(NoteRow, some, filters.SHARING_TRAILS)
        ).items():
            said = statements[subject_hash]
            retracted = _retracted([*said, *supposing(said)], correction)
            for trail in (note.event for note in notes):
                assert isinstance(trail, FactShared)
                if retracted.isdisjoint(trail.evidence):
                    standing.add(trail.to_session)
                else:
                    fallen[trail.to_session] = snapshot.hash_of(trail.to)
    return {copy: holder for copy, holder in fallen.items() if copy not in standing}


def _retracted(statements: list[Statement], correction: str) -> set[str]:
    reach = reach_of(statements, correction)
    facts = [fact for effect, fact in reach.effects if effect == "retracted"] if reach else []
    return {statement.id for fact in facts for statement in fact.statements}


class CorrectionScope:
    def __init__(self, correction: Correction) -> None:
        self.id = correction.id or "dry-run"
        self._correction = correction
        self._selection = correction.selection
        self._started_us = to_micros(correction.started_at)
        self._selected = filters.selected_by(self._selection, self._started_us)
        self.marked = filters.marked_by(self.id)
        self._copies: dict[str, str] = {}

    async def plan(self, snapshot: TenantSnapshot) -> RowFilter:
        """Call it before `supposed`. Gives what one statement meets, in each subject to mark."""
        self._copies = await fallen_copies(snapshot, self.id, self.supposed)
        return filters.or_held_by(self._selected, set(self._copies.values()))

    def supposed(self, statements: list[Statement]) -> list[Statement]:
        """The rows that applying it would add to one subject's."""
        rows = []
        for event in self._events(statements):
            origin = {field.name: getattr(statements[-1], field.name) for field in fields(Origin)}
            last = {"seq": statements[-1].seq + 1, "offset": -1, "session": event.session or ""}
            recorded_us = max(self._started_us, statements[-1].recorded_us)
            rows += marks(origin | last | {"recorded_us": recorded_us}, event)
        return rows

    async def applying(self, snapshot: TenantSnapshot) -> AsyncIterator[list[CorrectionApplied]]:
        """What has yet to be logged, a batch at a time."""
        done: set[str] = set()
        async for some in snapshot.batches(Statement, await self.plan(snapshot)):
            said = await snapshot.rows(Statement, some)
            events = {each: self._events(said[each]) for each in some}
            done.update(each for each in some if events[each])
            yield [e for each in some for e in events[each] if not self._is_in(said[each], e)]
        if not self._selection.rule:
            # Today's rules read nothing in what the agent wrote to these. Tomorrow's may.
            async for some in snapshot.batches(Episode, self._selected):
                rest = [each for each in some if each not in done]
                said = await snapshot.rows(Statement, rest, self.marked)
                rows = await self._one_row_each(snapshot, [each for each in rest if not said[each]])
                yield [self._event(row, None, []) for row in rows]

    async def lifting(
        self, snapshot: TenantSnapshot, actor: Actor
    ) -> AsyncIterator[list[CorrectionLifted]]:
        own = filters.marked_by(self.id, or_lifted=True)
        async for some in snapshot.batches(Statement, self.marked):
            found = (await snapshot.rows(Statement, some, own)).values()
            firsts = (rows[0] for rows in found if all(row.verdict == APPLIED for row in rows))
            now = snapshot.runtime.clock.now()
            yield [
                CorrectionLifted(
                    tenant=row.tenant, subject=row.subject, actor=actor, correction=self.id, at=now
                )
                for row in firsts
            ]

    def _events(self, statements: Sequence[Statement]) -> list[CorrectionApplied]:
        """A misreading is sealed under the session of its evidence, and so is erased with it."""
        taken = [s for s in statements if selects(self._selection, self._started_us, s)]
        copies = [s for s in statements if s.id in self._copies and s not in taken]
        by_rule = self._selection.rule is not None
        all_writes = [self._event(taken[0], None, [])] if taken and not by_rule else []
        sessions: dict[str, list[Misreading]] = defaultdict(list)
        for statement in [*taken, *copies] if by_rule else copies:
            sessions[statement.session].append(misreading(self.id, statement))
        return all_writes + [
            self._event(statements[0], session or None, found[start : start + _PER_EVENT])
            for session, found in sessions.items()
            for start in range(0, len(found), _PER_EVENT)
        ]

    def _event(
        self, row: Origin, session: str | None, misreadings: list[Misreading]
    ) -> CorrectionApplied:
        return CorrectionApplied(
            tenant=row.tenant,
            subject=row.subject,
            session=session,
            actor=self._correction.actor,
            correction=self.id,
            at=self._correction.started_at,
            selection=self._selection,
            misreadings=misreadings,
        )

    def _is_in(self, statements: Sequence[Statement], event: CorrectionApplied) -> bool:
        logged = {s.id for s in statements if s.verdict == APPLIED and s.reference == self.id}
        return bool(logged) and logged.issuperset(each.id for each in event.misreadings)

    async def _one_row_each(self, snapshot: TenantSnapshot, subjects: list[str]) -> list[Episode]:
        """One for each key is read, since any key but one may have been erased."""
        rows = await snapshot.visible(
            await snapshot.stored.one_for_each_key(subjects, self._selected)
        )
        return list({row.subject_hash: row for row in rows}.values())
