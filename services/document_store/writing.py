"""The calls that put and delete documents."""

from collections.abc import Iterator
from datetime import datetime

import orjson

from afterlog.services.api import documents as api
from afterlog.services.caller import Caller
from afterlog.services.document_store.shelf import Shelf, own_session
from afterlog.services.erasure.eraser import Eraser, Order
from afterlog.services.erasure.reach import Reach
from afterlog.services.limits import check_json
from afterlog.services.retrieval.reads import Reads
from afterlog.services.retrieval.view import View
from afterlog.streams.errors import UnavailableError
from afterlog.streams.events.documents import DocumentPut
from afterlog.streams.ids import derived_id

_PREFIX = "al_d"
_CHARACTERS_A_PART = 128 * 1024
"""Each takes at most four bytes in a record."""


class DocumentWriter:
    def __init__(self, reads: Reads) -> None:
        self._runtime = reads.runtime
        self._views = reads.views
        self._eraser = Eraser(reads.runtime, reads.views)

    async def put(self, call: api.PutDocuments, caller: Caller) -> api.Stored:
        now = self._runtime.clock.now()
        events = [part for n in range(len(call.documents)) for part in _parts(call, n, caller, now)]
        if events:
            await self._runtime.journal.append(events)
        return api.Stored(keys=[draft.key for draft in call.documents])

    async def delete(self, call: api.DeleteDocuments, caller: Caller) -> api.Deleted:
        subject_hash = self._runtime.journal.secret.subject_hash(caller.tenant, call.whose)
        current = await self._views.current(subject_hash)
        if current.stale:
            raise UnavailableError("Nothing was deleted: the projections are behind. Try again.")
        shelf = Shelf.of(current.view)
        keys = [key for key in dict.fromkeys(call.keys) if shelf.note_ids(key, call.session)]
        if keys:
            order = Order(caller.tenant, call.whose, caller.actor(call.actor), call.write_id)
            await self._eraser.carry_out(order, lambda view: _reach(view, keys, call.session))
        return api.Deleted(keys=keys)


def _reach(view: View, keys: list[str], session: str | None) -> Reach:
    if session is None:
        return Reach("sessions", {own_session(key) for key in keys})
    shelf = Shelf.of(view)
    return Reach("items", {session}, frozenset(i for k in keys for i in shelf.note_ids(k, session)))


def _parts(call: api.PutDocuments, n: int, caller: Caller, now: datetime) -> Iterator[DocumentPut]:
    draft, put = call.documents[n], derived_id(_PREFIX, call.write_id, str(n))
    check_json(draft.value, f"documents[{n}].value", api.MAX_DOCUMENT_BYTES)
    text = orjson.dumps({draft.key: draft.value}).decode()
    starts = range(0, len(text), _CHARACTERS_A_PART)
    for part, start in enumerate(starts):
        yield DocumentPut(
            tenant=caller.tenant,
            subject=call.whose,
            session=draft.session or own_session(draft.key),
            actor=caller.actor(call.actor),
            id=f"{put}_{part}",
            at=now,
            key=draft.key,
            text=text[start : start + _CHARACTERS_A_PART],
            put=put,
            part=part,
            parts=len(starts),
            replace=draft.replace,
            search_text=draft.search_text,
        )
