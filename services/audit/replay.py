"""The `replay` call. It joins a receipt's pieces, and neither ranks nor words anything anew."""

from typing import Any

import orjson

from afterlog.services.api.recall import BuildContext, Replay, Replayed
from afterlog.services.caller import Caller
from afterlog.services.progress import find_record
from afterlog.services.retrieval.lines import items_of, messages_of, text_of
from afterlog.services.retrieval.reads import Reads
from afterlog.services.retrieval.receipts import REDACTED, digest_of_served, parse_receipt, to_lines
from afterlog.services.retrieval.views import Current
from afterlog.streams.errors import CorruptDataError, NotFoundError, UnavailableError
from afterlog.streams.events.receipts import ReadServed
from afterlog.streams.sealing import Header, open_text
from afterlog.streams.times import from_micros


class Replayer:
    def __init__(self, reads: Reads) -> None:
        self._runtime = reads.runtime
        self._views = reads.views

    async def replay(self, call: Replay, caller: Caller) -> Replayed:
        subject_hash, record_id = parse_receipt(call.receipt)
        current = await self._views.current(subject_hash)
        header, served = await self._read(current, record_id, caller)
        parts = [(await self._read(current, part, caller))[1] for part in served.earlier_parts]
        if current.view.head.seq < served.head_seq:
            raise UnavailableError("The projections are behind this receipt. Try again shortly.")
        items = [item for part in [*parts, served] for item in part.items]
        lines = await to_lines(items, current.view, self._runtime.journal.keyring)
        text, request = text_of(lines), await self._request(served)
        exact = bool(request) and not any(line.redacted for line in lines)
        if exact and digest_of_served(text, request["salt"]) != served.digest:
            raise CorruptDataError(
                "The projections no longer hold the text that this receipt was given. They may "
                "have been altered: rebuild them from the log, and replay it again."
            )
        return Replayed(
            receipt=call.receipt,
            call=served.call,
            subject=served.subject,
            session=request.get("session", REDACTED),
            query=request.get("query", REDACTED),
            served_to=served.actor,
            served_at=from_micros(header.recorded_us),
            now=served.now,
            known_at=served.known_at,
            generation=served.generation,
            head=f"{served.head_seq}:{served.head_chain}",
            stale=served.stale,
            text=text,
            messages=messages_of(lines) if served.call == BuildContext.name else [],
            items=items_of(lines),
            exact=exact,
        )

    async def _read(
        self, current: Current, record_id: str, caller: Caller
    ) -> tuple[Header, ReadServed]:
        runtime = self._runtime
        position = await find_record(runtime, current.view.subject_hash, record_id)
        if position:
            envelope, event = await runtime.journal.read(position)
            if isinstance(event, ReadServed) and event.tenant == caller.tenant:
                return envelope.header, event
        elif current.stale:
            raise UnavailableError("The projections are behind the log. Try again shortly.")
        raise NotFoundError("There is no such receipt in this tenant.")

    async def _request(self, served: ReadServed) -> dict[str, Any]:
        """Empty if the read's own session has been erased."""
        keys = await self._runtime.journal.keyring.for_opening(served.request.keys)
        request: dict[str, Any] = orjson.loads(open_text(served.request, keys) or "{}")
        return request
