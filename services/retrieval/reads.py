"""The frame around every read: take the subject's view, and log a receipt before answering."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypedDict

import orjson

from afterlog.projections.facts.timeline import Interval, present
from afterlog.services.api.reading import Read
from afterlog.services.caller import Caller
from afterlog.services.limits import split
from afterlog.services.masking import mask_text
from afterlog.services.retrieval.lines import Line, text_of
from afterlog.services.retrieval.receipts import digest_of_served, receipt_for, to_items
from afterlog.services.retrieval.view import View
from afterlog.services.retrieval.views import Current, Views
from afterlog.services.runtime import Runtime
from afterlog.streams.events.receipts import ReadServed, ServedItem
from afterlog.streams.ids import implicit_session, new_id
from afterlog.streams.sealing import seal_text
from afterlog.streams.times import to_micros

_ITEM_BYTES_PER_RECORD = 160 * 1024  # The rest is for the query, in base64.


class ServedFields(TypedDict):
    receipt: str | None
    generation: int
    head: str
    stale: bool
    warnings: list[str]


@dataclass(slots=True)
class Reading:
    """One read in progress."""

    call: Read[Any]
    caller: Caller
    current: Current
    view: View
    """The current view, or the one at `known_at`."""
    now: datetime
    warnings: list[str] = field(default_factory=list)

    @property
    def moment_us(self) -> int:
        """When "current" is, for facts."""
        return present(self.view.statements, to_micros(self.now))

    def active_facts(self) -> list[Interval]:
        moment = self.moment_us
        return [fact for fact in self.view.facts if fact.status(moment) == "active"]


class Reads:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.views = Views(runtime)

    async def begin(self, call: Read[Any], caller: Caller) -> Reading:
        subject_hash = self.runtime.journal.secret.subject_hash(caller.tenant, call.whose)
        current = await self.views.current(subject_hash)
        view = current.view.as_known_at(to_micros(call.known_at)) if call.known_at else current.view
        now = call.now or call.known_at or self.runtime.clock.now()
        return Reading(call, caller, current, view, now)

    async def finish(
        self,
        reading: Reading,
        lines: Sequence[Line],
        query: str | None = None,
        session: str | None = None,
    ) -> ServedFields:
        """Call it with no `await` since the lines were chosen, so that the head is theirs."""
        head = reading.view.head
        self.views.keep(reading.current)
        receipt = await self._log(reading, lines, query, session) if reading.call.record else None
        return ServedFields(
            receipt=receipt,
            generation=reading.current.generation.number,
            head=f"{head.seq}:{head.chain}",
            stale=reading.current.stale,
            warnings=reading.warnings,
        )

    async def _log(
        self, reading: Reading, lines: Sequence[Line], query: str | None, session: str | None
    ) -> str:
        journal, call, caller = self.runtime.journal, reading.call, reading.caller
        head, salt = reading.view.head, new_id()
        if query and self.runtime.settings.mask_secrets:
            query = mask_text(query)
        own_session = session or implicit_session(self.runtime.clock.now())
        scope = journal.scope_of(caller.tenant, call.whose, own_session)
        key = (await journal.keyring.for_sealing([scope]))[scope]
        request = orjson.dumps({"session": session, "query": query, "salt": salt}).decode()
        event = ReadServed(
            tenant=caller.tenant,
            subject=call.whose,
            actor=caller.actor(call.actor),
            call=call.name,
            request=seal_text(request, [key]),
            generation=reading.current.generation.number,
            now=reading.now,
            known_at=call.known_at,
            head_seq=head.seq,
            head_chain=head.chain,
            stale=reading.current.stale,
            digest=digest_of_served(text_of(lines), salt),
            items=await to_items(lines, journal.keyring),
        )
        return receipt_for(scope.subject_hash, await self._append(event))

    async def _append(self, event: ReadServed) -> str:
        journal = self.runtime.journal
        *earlier, last = list(split(event.items, _size, _ITEM_BYTES_PER_RECORD, 2**32)) or [[]]
        if earlier:
            parts = await journal.append([event.model_copy(update={"items": i}) for i in earlier])
            ids = [part.header.id for part in parts]
            event = event.model_copy(update={"items": last, "earlier_parts": ids})
        (appended,) = await journal.append([event])
        return appended.header.id


def _size(item: ServedItem) -> int:
    return len(item.__pydantic_serializer__.to_json(item, exclude_none=True))
