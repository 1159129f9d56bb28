"""The fold: one record and its subject's state in, one entry out.

It reads no clock, no random source and no model. The same records give the same entries, however
they are batched and however often they are delivered, so any process may fold any record again.
"""

import hashlib
from dataclasses import dataclass, field
from typing import Any

import orjson

from afterlog.projections.interpreter import Interpreter
from afterlog.projections.rows import Entry, Head, NoteRow, RecordRow
from afterlog.streams.events import Event, Note
from afterlog.streams.log import Stored
from afterlog.streams.sealing import Envelope
from afterlog.streams.times import to_micros


@dataclass(slots=True)
class SubjectState:
    """All that the fold needs of a subject's past. It can be had again from its record rows."""

    head: Head = field(default_factory=Head)
    seen: set[str] = field(default_factory=set)
    dialogues: dict[str, str] = field(default_factory=dict)

    def advance(self, record: RecordRow) -> None:
        self.head = record.head
        self.seen.update(record.id_hashes)
        if record.dialogue:
            self.dialogues[record.session_hash] = record.dialogue


def chain(previous: str, stored: Stored) -> str:
    """Covers the sealed bytes, so it can still be checked after their keys are destroyed."""
    digest = hashlib.sha256(stored.key + stored.value).digest()
    return hashlib.sha256(bytes.fromhex(previous) + digest).hexdigest()


def link(envelope: Envelope, state: SubjectState) -> RecordRow:
    """The record's place in its subject's chain, whatever it holds."""
    header = envelope.header
    return RecordRow(
        subject_hash=envelope.subject_hash,
        seq=state.head.seq + 1,
        offset=envelope.stored.offset,
        id=header.id,
        type=header.type,
        recorded_us=max(header.recorded_us, state.head.recorded_us),
        chain=chain(state.head.chain, envelope.stored),
        key_id=header.key_id,
        session_hash=header.session_hash,
    )


class Fold:
    def __init__(self, rules: dict[str, Any]) -> None:
        self._interpreter = Interpreter(rules)

    def __call__(self, envelope: Envelope, event: Event | None, state: SubjectState) -> Entry:
        """`event` is None if erased, and its ids still count as written. `state` is only read."""
        record = link(envelope, state)
        fresh = _first_writes(envelope.header.id_hashes, state.seen)
        record.id_hashes = list(fresh)
        if event is None or not fresh:
            return Entry(record)
        origin = _origin(record, event)
        if isinstance(event, Note):
            return Entry(record, notes=[_note(origin, event)])
        dialogue = state.dialogues.get(record.session_hash, "{}")
        return self._interpreter.entry(record, origin, event, list(fresh.values()), dialogue)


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


def _first_writes(id_hashes: list[str], seen: set[str]) -> dict[str, int]:
    """Each new id, with its first place in the record."""
    fresh: dict[str, int] = {}
    for n, id_hash in enumerate(id_hashes):
        if id_hash not in seen:
            fresh.setdefault(id_hash, n)
    return fresh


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
