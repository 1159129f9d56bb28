"""The fold: one record and its subject's state in, one entry out.

It reads no clock, no random source and no model. The same records give the same entries, however
they are batched and however often they are delivered, so any process may fold any record again.
"""

from collections.abc import Callable, Container, Iterable, Sequence
from functools import partial
from itertools import count
from typing import Any, assert_never

import orjson

from afterlog.api.times import to_micros
from afterlog.projections.facts.corrections import marks
from afterlog.projections.fold.episodes import Found, fold_event, fold_messages, numbered
from afterlog.projections.fold.late_readings import fold_reading
from afterlog.projections.fold.llm_findings import fold_findings
from afterlog.projections.fold.pinned_turns import Pins, as_pinned
from afterlog.projections.fold.subject_state import SubjectState, link
from afterlog.projections.rows import Entry, NoteRow, ReceiptRow, RecordRow
from afterlog.projections.rulebook.rulebook import Rulebook, Rulebooks
from afterlog.projections.rulebook.statements import Origin, assertion, verdicts
from afterlog.streams.crypto.data_keys import DataKey, dialogue_item, label_of
from afterlog.streams.crypto.sealing import Envelope, Keys, open_text, seal_text
from afterlog.streams.events import AnyEvent, Event, Interpreted, Note
from afterlog.streams.events.base import SealedText
from afterlog.streams.events.enrichment import Enriched
from afterlog.streams.events.facts import (
    CorrectionApplied,
    CorrectionLifted,
    EventRecorded,
    FactAsserted,
    FactJudged,
)
from afterlog.streams.events.governance import Erased
from afterlog.streams.events.messages import MessagesAdded, TurnsRead
from afterlog.streams.events.receipts import ReadServed, Span


class Fold:
    def __init__(self, rules: dict[str, Any]) -> None:
        self.rulebooks = Rulebooks(rules)

    def __call__(
        self,
        envelope: Envelope,
        event: AnyEvent | Erased | None,
        state: SubjectState,
        keys: Keys,
        pins: Pins | None = None,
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
        texts = [open_text(sealed, keys) for sealed in event.sealed_texts()]
        key = keys[record.key_id]
        if key is None:
            return Entry(record)
        rulebook = self.rulebooks[event.tenant]
        carried = state.dialogues.get(record.session_hash)
        dialogue = open_text(carried, keys) if carried else None
        amend = partial(as_pinned, pins, record.subject_hash, key, rulebook) if pins else None
        places = list(fresh.values())
        entry = _interpret(record, origin, event, places, dialogue or "{}", texts, rulebook, amend)
        if not key.tree:  # As release 0.1 numbered them.
            numbered(entry.statements)
        if record.dialogue:
            ids = [*(carried.keys if carried and dialogue else ()), key.id]
            sealed = seal_dialogue(record.dialogue, ids, keys, record.id)
            is_bare = sealed.keys == [key.id] and not sealed.items
            record.dialogue = sealed.data if is_bare else sealed.model_dump_json()
        return entry


def _interpret(
    record: RecordRow,
    origin: Origin,
    event: Interpreted,
    fresh: list[int],
    dialogue: str,
    texts: Sequence[str | None],
    rulebook: Rulebook,
    amend: Callable[[str, Found], Found] | None,
) -> Entry:
    """What an event means, under a generation's rules.

    `fresh` gives the places, among the event's unique ids, of those that are no repeat.
    `texts` are the event's sealed texts, opened.
    """
    entry = Entry(record)
    match event:
        case MessagesAdded():
            messages = [(n, event.messages[n]) for n in fresh if event.messages[n].id]
            entry = fold_messages(record, origin, messages, dialogue, rulebook, amend)
        case EventRecorded():
            entry = fold_event(record, origin, event, rulebook)
        case FactAsserted():
            entry.statements = [assertion(origin, event, rulebook)]
        case FactJudged():
            entry.statements = numbered(
                [each if each.covers else None for each in verdicts(origin, event, rulebook)]
            )
        case CorrectionApplied() | CorrectionLifted():
            entry.statements = numbered(marks(origin, event))
        case TurnsRead():
            entry = fold_reading(record, origin, event, rulebook)
        case Enriched():
            entry = fold_findings(record, origin, event, texts, rulebook)
        case _:
            assert_never(event)
    return entry


def _first_writes(id_hashes: list[str], seen: Container[str]) -> dict[str, int]:
    """Each new id, with its first place in the record."""
    fresh: dict[str, int] = {}
    for n, id_hash in enumerate(id_hashes):
        if id_hash not in seen:
            fresh.setdefault(id_hash, n)
    return fresh


def seal_dialogue(dialogue: str, key_ids: Iterable[str], keys: Keys, record_id: str) -> SealedText:
    """It holds a customer's words, and record rows outlive erasure.

    The keys are those of all the turns that it has followed. A cut from any of them destroys it.
    """
    alive = [key for key_id in dict.fromkeys(key_ids) if (key := keys[key_id])]
    return seal_text(dialogue, [(key, _dialogue_items(key)) for key in alive], record_id)


def _dialogue_items(key: DataKey) -> list[str]:
    items = map(dialogue_item, count())
    return [next(item for item in items if label_of(item) not in key.cut)] if key.tree else []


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
        elif not isinstance(piece, str):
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
        asked=event.asked.data if event.asked else "",
    )
