"""Works out which items' keys an erasure destroys, where it leaves their data keys.

That is each row's own, those of the queries that it redacts, and with a message, whatever else was
sealed as made from it: late readings, verdicts, a model's findings and receipts' words.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from afterlog.api.ids import is_implicit_session
from afterlog.projections.erased_rows import Row, resets_of
from afterlog.projections.fold.pinned_turns import pins_for, runs_of
from afterlog.projections.rows import Episode, NoteRow, ReceiptRow, Statement, ids_behind
from afterlog.services.core.progress import tail_of
from afterlog.services.core.runtime import Runtime, rulebook_of
from afterlog.services.governance.audit.receipts import query_id
from afterlog.services.governance.erasure.scope import Reach, rows_of
from afterlog.services.views.view import View
from afterlog.streams.control.events import PinnedTurn
from afterlog.streams.crypto.data_keys import label_of
from afterlog.streams.crypto.sealing import Keys
from afterlog.streams.events.receipts import QUERIES
from afterlog.streams.keyring import key_id_of
from afterlog.streams.log.port import StoredKey


class ItemKeys(NamedTuple):
    cuts: list[str]
    pins: list[PinnedTurn]
    ciphertext_remains: bool


async def item_keys(
    runtime: Runtime,
    share: Reach,
    views: Sequence[View],
    reads: Iterable[ReceiptRow],
    stored: Iterable[StoredKey],
) -> ItemKeys:
    """`views` are the subject's in each generation, the live one first.

    `reads` are its receipts that have a query, and `stored` its keys that the erasure leaves.
    """
    own, left = views[0], {key_id_of(key): key.session_hash for key in stored if key.wrapped}
    taken = [row for view in views for row in rows_of(view) if share.takes(row)]
    items: dict[str, set[str]] = defaultdict(set)
    for row in taken:
        items[row.key_id].update(_items_of(row, share))
    for read in reads:
        if read.session in share.sessions or is_implicit_session(read.session):
            items[read.key_id].add(QUERIES)
        elif query_id(read.id) in share.ids:
            items[read.key_id].add(read.digest)
    known = set(items)
    # A repeat of a message, or a read that is under way, may be under any key of the session.
    for session in share.sessions:
        session_hash = runtime.journal.secret.session_hash(own.subject_hash, session)
        messages = [row.id for row in taken if isinstance(row, Episode) and row.session == session]
        for key_id in (key_id for key_id in left if left[key_id] == session_hash):
            items[key_id].update([QUERIES, *messages])
    # So may another try of any other write. A key that has been cut seals no more, and leaving
    # those out keeps a session's many deletions from each cutting all its keys.
    tried: dict[str, set[str]] = defaultdict(set)
    for row in (row for row in taken if row.key_id in left and _is_logged_as_it_is(row)):
        tried[left[row.key_id]].update(_items_of(row, share))
    near = {key_id for key_id in left if left[key_id] in tried}
    keys = await runtime.journal.keyring.for_opening(items.keys() & left.keys() | near)
    alive = [key for key in keys.values() if key]
    for key in (key for key in alive if key.id in near and not key.cut):
        items[key.id] |= tried[left[key.id]]
    cuts = [
        f"{key.id} {label:x}"
        for key in alive
        for label in set(map(label_of, items[key.id])) - key.cut
        if key.tree
    ]
    return ItemKeys(
        sorted(cuts),
        await _pins(runtime, share, own, keys),
        any(key.id in known and not key.tree for key in alive),
    )


def _is_logged_as_it_is(row: Row) -> bool:
    is_asserted = isinstance(row, Statement) and not (row.message_id or row.sources)
    return is_asserted or isinstance(row, NoteRow)


def _items_of(row: Row, share: Reach) -> set[str]:
    """All that is sealed as made from a statement is also sealed as made from its evidence."""
    gone = set(share.ids).intersection(ids_behind(row))
    return (gone - {row.id} or gone) if isinstance(row, Statement) else gone


async def _pins(runtime: Runtime, share: Reach, own: View, keys: Keys) -> list[PinnedTurn]:
    destroyed = {key.id for key in keys.values() if key and key.tree}
    gone = [e for e in own.episodes if e.key_id in destroyed and share.takes(e)]
    sessions = {turn.session for turn in gone if turn.kind == "message"}
    if not sessions:
        return []
    turns = [e for e in own.episodes if e.session in sessions and e.kind == "message"]
    keys = await runtime.journal.keyring.for_opening({turn.key_id for turn in turns})
    history = await runtime.control.erasures.history(own.subject_hash)
    places = await _places_of_erasures(runtime, own.subject_hash) if history.requests else {}
    staying = {statement.id for statement in own.statements if not share.takes(statement)}
    rulebook, ids = rulebook_of(runtime, runtime.live.number, gone[0].tenant), {e.id for e in gone}

    def runs(session: str) -> Iterator[list[Episode]]:
        session_hash = runtime.journal.secret.session_hash(own.subject_hash, session)
        resets = resets_of(history, session_hash, places)
        yield from runs_of((turn for turn in turns if turn.session == session), resets)

    every = (run for session in sorted(sessions) for run in runs(session))
    return [pin for run in every for pin in pins_for(run, ids, staying, rulebook, keys)]


async def _places_of_erasures(runtime: Runtime, subject_hash: str) -> dict[str, int]:
    """In the subject's chain, by id."""
    tail = await tail_of(runtime, subject_hash)
    records = await runtime.live.tables.state_records([subject_hash], 2**63)
    records += [entry.record for entry in (tail.entries if tail else ())]
    return {erased.id: record.seq for record in reversed(records) if (erased := record.erased)}
