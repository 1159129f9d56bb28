"""Works out which subjects a bulk correction is on, and what to log for each."""

from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from dataclasses import fields

from afterlog.projections.facts.corrections import APPLIED, LIFTED, marks, misreading, selects
from afterlog.projections.rows import Episode, Origin, Statement
from afterlog.services.api.corrections import Correction
from afterlog.services.tenant_wide.copies import fallen_copies
from afterlog.services.tenant_wide.survey import AMONG, LATEST, Clue, Survey
from afterlog.streams.events import Actor
from afterlog.streams.events.corrections import CorrectionApplied, CorrectionLifted, Misreading
from afterlog.streams.times import to_micros

_PER_EVENT = 50


class Marking:
    def __init__(self, correction: Correction) -> None:
        self.id = correction.id or "dry-run"
        self._correction = correction
        self._selection = correction.selection
        self._started_us = to_micros(correction.started_at)
        self._copies: dict[str, str] = {}

    async def plan(self, survey: Survey) -> Clue:
        """Call it before `supposed`. Gives what one statement meets, in each subject to mark."""
        self._copies = await fallen_copies(survey, self.id, self.supposed)
        sql, parameters = self.selected
        holders = {"holders": sorted(set(self._copies.values()))}
        return Clue(f"({sql}) OR subject_hash IN {{holders:Array(String)}}", parameters | holders)

    @property
    def selected(self) -> Clue:
        """What each row that the selection takes meets."""
        selection, time = self._selection, "at_us" if self._selection.by == "at" else "recorded_us"
        conditions = {
            f"{time} >= {{since:Int64}} AND {time} < {{until:Int64}}": True,
            "recorded_us <= {started:Int64}": True,
            "JSONExtractString(actor, 'agent') = {agent:String}": selection.agent,
            "JSONExtractString(actor, 'version') = {version:String}": selection.version,
            "startsWith(rule, {rule:String})": selection.rule,
        }
        parameters: dict[str, object] = {
            "since": to_micros(selection.since) if selection.since else -LATEST,
            "until": to_micros(selection.until) if selection.until else LATEST,
            "started": self._started_us,
            **selection.model_dump(include={"agent", "version", "rule"}, exclude_none=True),
        }
        return Clue(" AND ".join(sql for sql, given in conditions.items() if given), parameters)

    @property
    def marked(self) -> Clue:
        return Clue(f"verdict = '{APPLIED}' AND reference = {{id:String}}", {"id": self.id})

    def supposed(self, statements: list[Statement]) -> list[Statement]:
        """The rows that applying it would add to one subject's."""
        rows = []
        for event in self._events(statements):
            origin = {field.name: getattr(statements[-1], field.name) for field in fields(Origin)}
            last = {"seq": statements[-1].seq + 1, "offset": -1, "session": event.session or ""}
            recorded_us = max(self._started_us, statements[-1].recorded_us)
            rows += marks(origin | last | {"recorded_us": recorded_us}, event)
        return rows

    async def applying(self, survey: Survey) -> AsyncIterator[list[CorrectionApplied]]:
        """What has yet to be logged, a batch at a time."""
        done: set[str] = set()
        async for some in survey.batches(Statement, await self.plan(survey)):
            said = await survey.rows(Statement, some)
            events = {each: self._events(said[each]) for each in some}
            done.update(each for each in some if events[each])
            yield [e for each in some for e in events[each] if not self._is_in(said[each], e)]
        if not self._selection.rule:
            # Today's rules read nothing in what the agent wrote to these. Tomorrow's may.
            async for some in survey.batches(Episode, self.selected):
                rest = [each for each in some if each not in done]
                said = await survey.rows(Statement, rest, self.marked.sql, **self.marked.parameters)
                rows = await self._one_row_each(survey, [each for each in rest if not said[each]])
                yield [self._event(row, None, []) for row in rows]

    async def lifting(self, survey: Survey, actor: Actor) -> AsyncIterator[list[CorrectionLifted]]:
        own = f"verdict IN ('{APPLIED}', '{LIFTED}') AND reference = {{id:String}}"
        async for some in survey.batches(Statement, self.marked):
            found = (await survey.rows(Statement, some, own, id=self.id)).values()
            firsts = (rows[0] for rows in found if all(row.verdict == APPLIED for row in rows))
            now = survey.runtime.clock.now()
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

    async def _one_row_each(self, survey: Survey, subjects: list[str]) -> list[Episode]:
        """One for each key is read, since any key but one may have been erased."""
        sql, parameters = self.selected
        rest = f"{AMONG} AND {sql} LIMIT 1 BY subject_hash, key_id"
        rows = survey.visible(await survey.stored(Episode, rest, subjects=subjects, **parameters))
        return list({row.subject_hash: row for row in rows}.values())
