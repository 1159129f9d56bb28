"""The calls that read working memory."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice

import orjson

from afterlog.api import sessions as api
from afterlog.api.base import Listing
from afterlog.api.ids import implicit_session
from afterlog.api.times import from_micros
from afterlog.projections import sessions as folded
from afterlog.projections.facts import Interval
from afterlog.projections.rows import NoteRow, Source
from afterlog.projections.sessions.session import FOR_EVER, authorised_until, channel_key
from afterlog.services.core.dispatch import Caller
from afterlog.services.views.api_results import describe_message
from afterlog.services.views.compression import shortened, summary_id, summary_of, word_task
from afterlog.services.views.lines import Line, Quote, Said
from afterlog.services.views.reads import Reading, Reads
from afterlog.services.views.references import Referent, latest_referents
from afterlog.streams.events.sessions import HandedOver

_MOST_ENTITIES = 50
_MOST_CARRIED = 10
_NOT_CARRIED = ("date", "money")
"""They mean nothing without the turn that they stood in."""


class SessionReader:
    def __init__(self, reads: Reads) -> None:
        self._reads = reads

    async def working_memory(
        self, call: api.ReadWorkingMemory, caller: Caller
    ) -> api.WorkingMemory:
        reading = await self._reads.begin(call, caller)
        working, session_id = reading.view.working, call.session or implicit_session(reading.now)
        known = working.by_id.get(session_id)
        status = reading.status(known) if known else None
        session = known or folded.Session(session_id)
        turns = [turn for turn in session.turns if turn.kind == "message"][-folded.RECENT_TURNS :]
        entities, changes = list(_entities(reading, session_id)), session.intent_changes
        state, tasks = session.state(status or "idle"), working.tasks_of(session_id)
        saved = {checkpoint.name: checkpoint.source for checkpoint in working.checkpoints.values()}
        granted = reading.facts.consents
        lines = [
            *_session_lines(session),
            *(Line([Quote(turn, quoted=False)], turn.id, turn.kind) for turn in turns),
            *(_line("entity", f"{e.type}: {e.value}", e.source) for e in entities),
            *(_line("intent", f"{i.name}: {i.phrase}", i.turn) for i in changes),
            *(_line("state", f"{name}: {_json(v.value)}", v.source) for name, v in state.items()),
            *(Line([word_task(task)], task.id, "task") for task in tasks),
            *(_line("checkpoint", name, row) for name, row in saved.items()),
            *(Line([Said(*reading.facts.worded(fact))], fact.id, "fact") for fact in granted),
        ]
        intents, described = [_intent(i) for i in changes], [_task(task) for task in tasks]
        return api.WorkingMemory(
            session=session_id,
            channel=session.channel,
            case=session.case,
            status=status,
            turns=[describe_message(turn) for turn in turns],
            entities=[_entity(entity) for entity in entities],
            intent=intents[-1] if intents else None,
            intents=intents,
            state={name: variable.value for name, variable in state.items()},
            task=described[-1] if described else None,
            tasks=described,
            checkpoints=list(saved),
            authorisations=[_authorisation(fact, session) for fact in granted],
            handovers=list(map(transfer_of, session.handovers)),
            **await self._reads.finish(reading, lines, session=call.session),
        )

    async def sessions(self, call: api.ListSessions, caller: Caller) -> Listing[api.SessionInfo]:
        reading = await self._reads.begin(call, caller)
        found = [s for s in reading.view.working.latest_first if _is_wanted(s, call)][: call.limit]
        lines = [Line([summary_of(s, reading.facts).said], summary_id(s), "summary") for s in found]
        items = [
            api.SessionInfo(
                id=session.id,
                channel=session.channel,
                case=session.case,
                status=reading.status(session),
                started_at=time_of(session.first),
                last_at=from_micros(session.last_us),
                turns=len(session.turns),
                summary=line.text,
                summary_ids=[summary_id(session), *_written_summaries(reading, session.id)],
                handovers=list(map(transfer_of, session.handovers)),
            )
            for session, line in zip(found, lines, strict=True)
        ]
        lines += [line for session in found for line in _session_lines(session)]
        return Listing[api.SessionInfo](items=items, **await self._reads.finish(reading, lines))

    async def timeline(self, call: api.Timeline, caller: Caller) -> Listing[api.Change]:
        reading = await self._reads.begin(call, caller)
        changes = reading.view.working.timeline()
        changes = [change for change in changes if call.session in (None, change.source.session)]
        lines = [_line(kind, _json(details), row) for kind, row, details in changes]
        items = [
            api.Change(kind=kind, at=time_of(row), session=row.session, source=row.id, details=said)
            for kind, row, said in changes
        ]
        served = await self._reads.finish(reading, lines, session=call.session)
        return Listing[api.Change](items=items, **served)


def time_of(row: Source) -> datetime:
    return row.event.at if isinstance(row, NoteRow) else from_micros(row.at_us, row.utc_offset)


def transfer_of(row: NoteRow) -> api.Transfer:
    note = row.event
    assert isinstance(note, HandedOver)
    return api.Transfer(id=note.id, to=note.to, reason=note.reason, by=note.actor, at=note.at)


def _written_summaries(reading: Reading, session: str) -> list[str]:
    return [each.id for each in reading.view.sessions.get(session, ()) if each.kind == "summary"]


def _is_wanted(session: folded.Session, call: api.ListSessions) -> bool:
    return call.case in (None, session.case) and (
        call.channel is None or channel_key(call.channel) == channel_key(session.channel or "")
    )


def _session_lines(session: folded.Session) -> Iterator[Line]:
    for name, label in session.labels.items():
        yield _line(name, label.value, label.source)
    for row in session.handovers:
        transfer = transfer_of(row)
        yield _line("handover", f"to {transfer.to}: {transfer.reason}", row)


def _authorisation(fact: Interval, session: folded.Session) -> api.Authorisation:
    end = authorised_until(fact, session)
    expires_at = None if end == FOR_EVER else from_micros(end)
    return api.Authorisation(id=fact.id, value=fact.latest.value, expires_at=expires_at)


def _entities(reading: Reading, session: str) -> Iterator[Referent]:
    """The session's own, and the latest few of those before it."""
    carried = 0
    for found in islice(latest_referents(reading, session, lambda kind: True), _MOST_ENTITIES):
        if found.source.session == session or (
            found.type not in _NOT_CARRIED and (carried := carried + 1) <= _MOST_CARRIED
        ):
            yield found


def _line(kind: str, text: str, row: Source) -> Line:
    return Line([f"{kind} ", Said(text, [row])], row.id, kind)


def _json(value: object) -> str:
    return orjson.dumps(value).decode()


def _entity(found: Referent) -> api.Entity:
    row = found.source
    return api.Entity(
        type=found.type,
        value=found.value,
        confidence=found.confidence,
        at=time_of(row),
        session=row.session,
        source=row.id,
    )


def _intent(shown: folded.IntentShown) -> api.Intent:
    return api.Intent(
        name=shown.name,
        phrase=shown.phrase,
        confidence=shown.confidence,
        at=time_of(shown.turn),
        source=shown.turn.id,
    )


def _task(task: folded.Task) -> api.Task:
    done = shortened(task).done
    return api.Task(
        id=task.id,
        status=task.status,
        goal=task.goal.text if task.goal else None,
        done=[step.text for step in done],
        done_earlier=len(task.done) - len(done),
        pending=[step.text for step in task.pending],
        constraints=[step.text for step in task.constraints],
        session=task.updated.session,
        updated_at=time_of(task.updated),
    )
