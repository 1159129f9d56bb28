"""The calls that put and delete documents."""

from datetime import datetime
from typing import Any

import orjson

from afterlog.api import documents as api
from afterlog.api.base import Addressed
from afterlog.api.ids import derived_id
from afterlog.api.validation import check_json
from afterlog.errors import ConflictError, InvalidInputError, NotFoundError
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.idempotency import append_once
from afterlog.services.governance.erasure.erase import Eraser, Order
from afterlog.services.governance.erasure.scope import Reach
from afterlog.services.masking import mask_text
from afterlog.services.masking.messages import mask_state
from afterlog.services.views.documents import PREFIX, CurrentDocuments, in_parts, own_session
from afterlog.services.views.reads import Reads
from afterlog.services.views.view import View
from afterlog.services.views.withholding.cuts import has_marker
from afterlog.streams.events.sessions import DocumentPut


class DocumentWriter:
    def __init__(self, reads: Reads) -> None:
        self._runtime = reads.runtime
        self._link_groups = reads.link_groups
        self._screens = reads.screens
        self._eraser = Eraser(reads.runtime, reads.views)

    async def put(self, call: api.PutDocuments, caller: Caller) -> api.Stored:
        now = self._runtime.clock.now()
        drafts = [self._checked(draft, n) for n, draft in enumerate(call.documents)]
        drafts = await self._with_what_was_withheld(drafts, call, caller)
        puts = [(derived_id(PREFIX, call.write_id, str(n)), d) for n, d in enumerate(drafts)]

        async def append(some: list[tuple[str, api.Draft]]) -> None:
            if events := [part for put, d in some for part in _parts(call, put, d, caller, now)]:
                await append_once(self._runtime, events, call.write_id)

        if any(draft.expect for draft in drafts):
            _check_expectations(await self._current(call, caller), puts)
        # The log's order decides between two who create a document, and the loser replaces nothing.
        if new := [(put, draft) for put, draft in puts if draft.expect == "absent"]:
            await append([(put, draft.model_copy(update={"replace": False})) for put, draft in new])
            _check_expectations(await self._current(call, caller), new, "was created meanwhile")
        await append([(put, draft) for put, draft in puts if draft.expect != "absent"])
        return api.Stored(keys=[draft.key for draft in call.documents])

    async def delete(self, call: api.DeleteDocuments, caller: Caller) -> api.Deleted:
        current = await self._current(call, caller)
        keys = [key for key in dict.fromkeys(call.keys) if current.note_ids(key, call.session)]
        if keys:
            order = Order(caller.tenant, call.whose, caller.actor(call.actor), call.write_id)
            await self._eraser.in_turn(
                order, lambda view, _: _reach(view, call.whose, keys, call.session)
            )
        return api.Deleted(keys=keys)

    async def _current(self, call: Addressed, caller: Caller) -> CurrentDocuments:
        subject_hash = self._runtime.journal.secret.subject_hash(caller.tenant, call.whose)
        return CurrentDocuments.of((await self._link_groups.fresh(subject_hash)).view)

    async def _with_what_was_withheld(
        self, drafts: list[api.Draft], call: Addressed, caller: Caller
    ) -> list[api.Draft]:
        """A key that writes back what it read must not put the markers in place of the data."""
        if not (self._screens.of(caller) and any(_is_marked(draft.value) for draft in drafts)):
            return drafts
        subject_hash = self._runtime.journal.secret.subject_hash(caller.tenant, call.whose)
        link_group = await self._link_groups.fresh(subject_hash)
        seen = await self._screens.seen(self._link_groups, link_group, caller)
        restored = []
        for draft in drafts:
            shown, whole = (
                CurrentDocuments.of(v).get(draft.key, draft.session)
                for v in (seen, link_group.view)
            )
            if shown and whole and shown.value != whole.value:
                value = _restored(draft.value, shown.value, whole.value, draft.key)
                draft = draft.model_copy(update={"value": value})
            restored.append(draft)
        return restored

    def _checked(self, draft: api.Draft, n: int) -> api.Draft:
        check_json(draft.value, f"documents[{n}].value", api.MAX_DOCUMENT_BYTES)
        if not self._runtime.settings.mask_secrets:
            return draft
        value = mask_state(draft.value) if draft.mask else draft.value
        search_text = draft.search_text and mask_text(draft.search_text)
        return draft.model_copy(update={"value": value, "search_text": search_text})


def _is_marked(value: object) -> bool:
    return has_marker(orjson.dumps(value).decode())


def _restored(new: Any, shown: Any, whole: Any, key: str) -> Any:
    """Only in its own place. Elsewhere a value might not be known for what it is, and be served."""
    if not _is_marked(new):
        return new
    if new == shown:
        return whole
    if all(isinstance(each, dict) for each in (new, shown, whole)) and not _is_marked(list(new)):
        return {n: _restored(v, shown.get(n), whole.get(n), key) for n, v in new.items()}
    # Once items have been taken out or moved, one marker cannot be told from another.
    if all(isinstance(each, list) for each in (new, shown, whole)) and new[: len(shown)] == shown:
        return [*whole, *(_restored(item, None, None, key) for item in new[len(shown) :])]
    raise InvalidInputError(
        f"Part of the document {key!r} is withheld from this key, and storing this value would "
        "lose that part. Leave each [withheld: …] as and where it was, or grant the key its class."
    )


def _check_expectations(
    current: CurrentDocuments,
    puts: list[tuple[str, api.Draft]],
    how: str = "exists, so nothing was stored",
) -> None:
    for put, draft in puts:
        held = current.get(draft.key, draft.session)
        if draft.expect == "present" and held is None:
            raise NotFoundError(f"There is no document {draft.key!r}, so nothing was stored.")
        # What this very call stored, on an earlier try, is no conflict.
        if draft.expect == "absent" and held and not held.created.id.startswith(put):
            raise ConflictError(f"The document {draft.key!r} {how}.")


def _reach(view: View, whose: str, keys: list[str], session: str | None) -> Reach:
    current = CurrentDocuments.of(view)
    ids = frozenset(note_id for key in keys for note_id in current.note_ids(key, session))
    if session is not None:
        return Reach("items", {session}, ids)
    # A visitor's key may also seal what the next person on the device stored, and then it stays.
    theirs = (row for row in view.notes if row.id in ids and row.subject != whose)
    sessions = {own_session(key) for key in keys}
    return Reach("sessions", sessions, frozenset(row.id for row in theirs))


def _parts(
    call: api.PutDocuments, put: str, draft: api.Draft, caller: Caller, now: datetime
) -> list[DocumentPut]:
    whole = DocumentPut(
        tenant=caller.tenant,
        subject=call.whose,
        session=draft.session or own_session(draft.key),
        actor=caller.actor(call.actor),
        id=put,
        at=now,
        key=draft.key,
        text="",
        put=put,
        replace=draft.replace,
        search_text=draft.search_text,
    )
    return in_parts(whole, put, draft.value)
