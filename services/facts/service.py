"""The `facts`, `remember` and `retract` calls."""

import orjson

from afterlog.projections.facts.timeline import Interval, present
from afterlog.projections.rows import Statement
from afterlog.services.api.facts import Evidence, Fact, Facts, FactWrite, Remember, Retract
from afterlog.services.api.reading import Listing
from afterlog.services.caller import Caller
from afterlog.services.limits import MAX_VALUE_BYTES, check_json
from afterlog.services.masking import mask_json
from afterlog.services.retrieval.lines import Line, Said
from afterlog.services.retrieval.reads import Reads
from afterlog.services.retrieval.view import View
from afterlog.streams.errors import InvalidInputError, NotFoundError, UnavailableError
from afterlog.streams.events.facts import FactAsserted, FactRetracted
from afterlog.streams.times import from_micros, to_micros


class FactService:
    def __init__(self, reads: Reads) -> None:
        self._reads = reads
        self._runtime = reads.runtime

    async def facts(self, call: Facts, caller: Caller) -> Listing[Fact]:
        reading = await self._reads.begin(call, caller)
        moment = to_micros(call.valid_at) if call.valid_at else reading.moment_us
        found = [f for f in reading.view.facts if call.history or f.status(moment) == "active"]
        return Listing[Fact](
            items=[describe_fact(fact, reading.view, moment) for fact in found],
            **await self._reads.finish(reading, [_line(fact, moment) for fact in found]),
        )

    async def remember(self, call: Remember, caller: Caller) -> Fact:
        check_json(call.value, "value", MAX_VALUE_BYTES)
        at, about, value = call.at or self._runtime.clock.now(), call.about or "user", call.value
        if call.valid_to and call.valid_to <= (call.valid_from or at):
            raise InvalidInputError("valid_to must be later than valid_from, which defaults to now")
        if self._runtime.settings.mask_secrets:
            value = mask_json({call.attribute: value})[call.attribute]
        earlier = _latest_on(await self._view(call, caller), about, call.attribute)
        event = FactAsserted(
            tenant=caller.tenant,
            subject=call.whose,
            session=call.session,
            actor=caller.actor(call.actor),
            id=call.write_id,
            at=at,
            about=about,
            attribute=call.attribute,
            value=value,
            kind=call.kind or (earlier.kind if earlier else "profile"),
            many=bool(earlier and earlier.many) if call.many is None else call.many,
            confidence=call.confidence,
            importance=call.importance,
            valid_from=call.valid_from,
            valid_to=call.valid_to,
        )
        await self._runtime.journal.append([event])
        return await self._written(call, caller, call.write_id)

    async def retract(self, call: Retract, caller: Caller) -> Fact:
        fact = _holding(await self._view(call, caller), call.id)
        if fact is None:
            raise NotFoundError(f"{call.whose} has no fact with the id {call.id}.")
        if not fact.retraction:
            await self._runtime.journal.append([self._retraction(call, caller, fact)])
        return await self._written(call, caller, call.id)

    def _retraction(self, call: Retract, caller: Caller, fact: Interval) -> FactRetracted:
        return FactRetracted(
            tenant=caller.tenant,
            subject=call.whose,
            actor=caller.actor(call.actor),
            id=call.write_id,
            at=self._runtime.clock.now(),
            about=fact.latest.about,
            attribute=fact.latest.attribute,
            value=fact.latest.value,
            evidence=[statement.evidence_id for statement in fact.statements],
        )

    async def _view(self, call: FactWrite, caller: Caller) -> View:
        subject_hash = self._runtime.journal.secret.subject_hash(caller.tenant, call.whose)
        current = await self._reads.views.current(subject_hash)
        if current.stale:
            raise UnavailableError(
                "The projections are behind the log. Send the same call again shortly."
            )
        return current.view

    async def _written(self, call: FactWrite, caller: Caller, statement_id: str) -> Fact:
        view = await self._view(call, caller)
        fact = _holding(view, statement_id)
        if fact is None:
            raise NotFoundError("The fact was logged, but has been erased since.")
        return describe_fact(fact, view, present(view.statements, self._runtime.clock.micros()))


def describe_fact(fact: Interval, view: View, moment_us: int) -> Fact:
    first, latest = fact.first_recorded, fact.latest
    offset, valid_to = fact.statements[0].utc_offset, fact.valid_to_us
    return Fact(
        id=first.id,
        subject=latest.subject,
        about=latest.about,
        attribute=latest.attribute,
        value=orjson.loads(latest.value_json) if latest.value_json else latest.value,
        kind=latest.kind,
        status=fact.status(moment_us),
        source=latest.source,
        confidence=max(statement.confidence for statement in fact.statements),
        importance=max(statement.importance for statement in fact.statements),
        valid_from=from_micros(fact.valid_from_us, offset),
        valid_to=None if valid_to is None else from_micros(valid_to, offset),
        recorded_at=from_micros(first.recorded_us),
        evidence=[_evidence(statement, view) for statement in fact.statements],
    )


def _evidence(statement: Statement, view: View) -> Evidence:
    episode = view.episode_by_id.get(statement.message_id)
    start, end = (statement.span_start, statement.span_end) if episode else (None, None)
    return Evidence(
        id=statement.evidence_id,
        source=statement.source,
        at=from_micros(statement.at_us, statement.utc_offset),
        session=statement.session or None,
        start=start,
        end=end,
        quote=episode.text[start:end] if episode else None,
    )


def _line(fact: Interval, moment_us: int) -> Line:
    parts = (Said(fact.latest.text, [fact.latest]), f" ({fact.status(moment_us)})")
    return Line(parts, fact.first_recorded.id, "fact")


def _holding(view: View, statement_id: str) -> Interval | None:
    return next((f for f in view.facts if any(s.id == statement_id for s in f.statements)), None)


def _latest_on(view: View, about: str, attribute: str) -> Statement | None:
    on_topic = (
        s for s in reversed(view.statements) if (s.about, s.attribute) == (about, attribute)
    )
    return next((statement for statement in on_topic if not statement.retracts), None)
