"""The `record` and `events` calls."""

from contextlib import suppress

from afterlog.api.base import Listing
from afterlog.api.facts import BusinessEvent, Events, Record, Recorded
from afterlog.api.ids import MESSAGE_PREFIX, implicit_session, new_id
from afterlog.api.times import from_micros
from afterlog.api.validation import MAX_VALUE_BYTES, check_json
from afterlog.errors import UnavailableError
from afterlog.projections.rows import Episode
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.idempotency import append_once, first_writers
from afterlog.services.core.progress import until_readable
from afterlog.services.masking import mask_json
from afterlog.services.views.lines import Line, Quote
from afterlog.services.views.reads import Reads
from afterlog.streams.events.facts import EventRecorded


class BusinessEvents:
    def __init__(self, reads: Reads) -> None:
        self._reads = reads
        self._runtime = reads.runtime

    async def record(self, call: Record, caller: Caller) -> Recorded:
        check_json(call.entities, "entities", MAX_VALUE_BYTES)
        runtime = self._runtime
        at = call.at or runtime.clock.now()
        said = {"entities": call.entities, "outcome": call.outcome}
        event = EventRecorded(
            tenant=caller.tenant,
            subject=call.whose,
            session=call.session or implicit_session(at),
            actor=caller.actor(call.actor),
            id=call.id,
            at=at,
            name=call.type,
            **(mask_json(said) if runtime.settings.mask_secrets else said),
        )
        # An id that the client made is this call's alone. The application may use its own again.
        write_id = call.id if call.id.startswith(MESSAGE_PREFIX) else new_id()
        if not (appended := await append_once(runtime, [event], write_id)):
            return Recorded(id=call.id, duplicate=True, readable=True)
        readable = await until_readable(runtime, appended)
        duplicate = await self._writer(call, caller) not in (None, appended[0].header.id)
        return Recorded(id=call.id, duplicate=duplicate, readable=readable)

    async def events(self, call: Events, caller: Caller) -> Listing[BusinessEvent]:
        reading = await self._reads.begin(call, caller)
        episodes = sorted(
            (e for e in reading.view.episodes if e.kind == "event" and call.type in (None, e.name)),
            key=lambda episode: episode.order,
        )
        found = [(e, event) for e in episodes if _is_wanted(event := describe_event(e), call)]
        lines = [Line([Quote(episode)], episode.id, "event") for episode, _ in found]
        return Listing[BusinessEvent](
            items=[event for _, event in found], **await self._reads.finish(reading, lines)
        )

    async def _writer(self, call: Record, caller: Caller) -> str | None:
        """The record that first wrote the id. Writes go on while a projection is down."""
        secret = self._runtime.journal.secret
        subject_hash = secret.subject_hash(caller.tenant, call.whose)
        id_hash = secret.id_hash(subject_hash, call.id)
        with suppress(UnavailableError):
            return (await first_writers(self._runtime, {id_hash: subject_hash})).get(id_hash)
        return None


def describe_event(episode: Episode) -> BusinessEvent:
    at = from_micros(episode.at_us, episode.utc_offset)
    return BusinessEvent(id=episode.id, at=at, session=episode.session, **episode.message)


def _is_wanted(event: BusinessEvent, call: Events) -> bool:
    return (
        call.outcome in (None, event.outcome)
        and (call.since is None or call.since <= event.at)
        and (call.until is None or event.at < call.until)
    )
