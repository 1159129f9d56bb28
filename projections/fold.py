"""The fold: one record and its subject's state in, one entry out.

It reads no clock, no random source and no model. The same records give the same entries, however
they are batched and however often they are delivered, so any process may fold any record again.
"""

from collections.abc import Container
from typing import Any

import orjson

from afterlog.projections.chain import link
from afterlog.projections.interpreter import Interpreter
from afterlog.projections.rows import Entry, NoteRow, ReceiptRow, RecordRow
from afterlog.projections.rulebook.rulebook import Rulebooks
from afterlog.projections.subject_state import SubjectState
from afterlog.streams.events import Event, Note
from afterlog.streams.events.erasure import Erased
from afterlog.streams.events.receipts import Derived, ReadServed, Span
from afterlog.streams.keyring import DataKey, Keys
from afterlog.streams.sealing import Envelope, open_text, seal_text
from afterlog.streams.times import to_micros


class Fold:
    def __init__(self, rules: dict[str, Any]) -> None:
        self.rulebooks = Rulebooks(rules)
        self._interpreter = Interpreter(self.rulebooks)

    def __call__(
        self,
        envelope: Envelope,
        event: Event | Erased | None,
        state: SubjectState,
        keys: Keys,
    ) -> Entry:
        """`event` is None if its key is gone. `state` is only read."""
        record = link(envelope, state.head)
        if record.key_id in state.erased_keys:
            # It raced an erasure and came second. Its writer seals it again, under the same ids.
            return Entry(record)
        fresh = _first_writes(envelope.header.id_hashes, state.seen)
        record.id_hashes = list(fresh)
        if event is None or (envelope.header.id_hashes and not fresh):
            return Entry(record)
        if isinstance(event, Erased):
            record.erasure = event.encode().decode()
            return Entry(record)
        origin = _origin(record, event)
        if isinstance(event, ReadServed):
            return Entry(record, receipts=[_receipt(origin, record, event)])
        if isinstance(event, Note):
            return Entry(record, notes=[_note(origin, event)])
        texts = [text for s in event.sealed_texts() if (text := open_text(s, keys)) is not None]
        key = keys[record.key_id]
        if key is None or len(texts) < len(event.sealed_texts()):
            return Entry(record)
        dialogue = _dialogue_of(state, record.session_hash, keys)
        entry = self._interpreter.entry(
            record, origin, event, list(fresh.values()), dialogue, texts
        )
        _seal_dialogue(record, key)
        return entry


def _dialogue_of(state: SubjectState, session_hash: str, keys: Keys) -> str:
    """As JSON."""
    carried = state.dialogues.get(session_hash)
    return (open_text(carried, keys) if carried else None) or "{}"


def _first_writes(id_hashes: list[str], seen: Container[str]) -> dict[str, int]:
    """Each new id, with its first place in the record."""
    fresh: dict[str, int] = {}
    for n, id_hash in enumerate(id_hashes):
        if id_hash not in seen:
            fresh.setdefault(id_hash, n)
    return fresh


def _seal_dialogue(record: RecordRow, key: DataKey) -> None:
    """It holds a customer's words, and record rows outlive erasure."""
    if record.dialogue:
        record.dialogue = seal_text(record.dialogue, [key], repeatable_as=record.id).data


def _origin(record: RecordRow, event: Event) -> dict[str, Any]:
    return {
        "subject_hash": record.subject_hash,
        "seq": record.seq,
        "offset": record.offset,
        "recorded_us": record.recorded_us,
        "key_id": record.key_id,
        "tenant": event.tenant,
        "subject": event.subject,
        "session": event.session or "",
        "actor": orjson.dumps(event.actor.model_dump(exclude_defaults=True)).decode(),
    }


def _note(origin: dict[str, Any], event: Note) -> NoteRow:
    return NoteRow(
        **origin,
        n=0,
        id=event.id,
        type=event.type,
        version=event.version,
        at_us=to_micros(event.at),
        body=event.encode().decode(),
    )


def _receipt(origin: dict[str, Any], record: RecordRow, event: ReadServed) -> ReceiptRow:
    served = [item.id for item in event.items if item.id]
    for piece in (piece for item in event.items for piece in item.pieces):
        if isinstance(piece, Span):
            served.append(piece.source)
        elif isinstance(piece, Derived):
            served += piece.sources
    others = {item.subject_hash for item in event.items if item.subject_hash}
    for source in (source for item in event.items for source in item.linked or ()):
        others.add(source.subject_hash)
        served.append(source.logged_as or source.id)
    own: dict[str, Any] = {"session": event.read_session, "key_id": event.request.keys[0]}
    return ReceiptRow(
        **origin | own,
        n=event.later_parts,
        id=record.id,
        call=event.call,
        generation=event.generation,
        digest=event.digest,
        served=list(dict.fromkeys(served)),
        included=sorted(others),
    )
