"""Folds a batch of one partition's records, with the keys and the state that they need.

A record that cannot be folded is set aside for the quarantine, and the others go on.
"""

from bisect import bisect_left
from collections import OrderedDict, defaultdict
from collections.abc import Collection, Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

import orjson

from afterlog.errors import CorruptDataError, NewerFormatError
from afterlog.projections.erased_rows import is_erased, redact, resets_of
from afterlog.projections.fold.fold import Fold, seal_dialogue
from afterlog.projections.fold.lineage import Rereading, may_lean
from afterlog.projections.fold.pinned_turns import dialogue_after
from afterlog.projections.fold.subject_state import SubjectState, link
from afterlog.projections.rows import Entry, Episode, Head, Quarantined, RecordRow
from afterlog.projections.stores.clickhouse.checkpoints import Checkpoint
from afterlog.projections.stores.clickhouse.tables import Tables
from afterlog.streams.concurrency import in_background
from afterlog.streams.control.history import History
from afterlog.streams.crypto.sealing import Envelope, Keys, open_text, read_envelope
from afterlog.streams.events import AnyEvent, Event
from afterlog.streams.events.governance import Erased
from afterlog.streams.events.messages import MessagesAdded
from afterlog.streams.journal import Journal
from afterlog.streams.log.port import Scope, Stored

_CAPACITY = 400_000
"""In id hashes, of about a hundred bytes each."""
_SUBJECT_WEIGHT = 8
_LARGE_BYTES = 32 * 1024
"""The rules take about a tenth of a second over so much."""


class SubjectStates:
    """A state stays until all its records are flushed, so ClickHouse can give any other."""

    def __init__(self, tables: Tables, partition: int) -> None:
        self._tables = tables
        self._partition = partition
        self._states: OrderedDict[str, SubjectState] = OrderedDict()
        self._last_offsets: dict[str, int] = {}
        self._weight = 0

    def __getitem__(self, subject_hash: str) -> SubjectState:
        return self._states[subject_hash]

    async def load(self, subjects: Collection[str], flushed: Checkpoint) -> None:
        self._evict(flushed.offset, keep=subjects)
        missing = [subject_hash for subject_hash in subjects if subject_hash not in self._states]
        records: list[RecordRow] = []
        if missing and flushed.offset:
            records = await self._tables.state_records(missing, flushed.offset)
            # Otherwise emptied tables would pass for subjects with no past.
            (await self._tables.checkpoints.read(self._partition)).require(flushed)
        for subject_hash in missing:
            self._states[subject_hash] = SubjectState()
            self._weight += _SUBJECT_WEIGHT
        for record in records:
            self.advance(record)

    def advance(self, record: RecordRow) -> None:
        state = self._states[record.subject_hash]
        self._weight -= len(state.seen)
        state.advance(record)
        self._weight += len(state.seen)
        self._states.move_to_end(record.subject_hash)
        self._last_offsets[record.subject_hash] = record.offset

    def _evict(self, flushed: int, keep: Collection[str]) -> None:
        while self._weight > _CAPACITY:
            oldest = next(iter(self._states))
            if oldest in keep or self._last_offsets.get(oldest, -1) >= flushed:
                return
            self._weight -= _SUBJECT_WEIGHT + len(self._states.pop(oldest).seen)
            self._last_offsets.pop(oldest, None)


@dataclass(slots=True)
class Batch:
    partition: int
    entries: list[Entry] = field(default_factory=list)
    quarantined: list[Quarantined] = field(default_factory=list)
    events: dict[int, AnyEvent | Erased | None] = field(default_factory=dict)
    """By offset, for those that could be read."""

    def set_aside(self, offset: int, subject_hash: str, reason: str) -> None:
        self.quarantined.append(Quarantined(self.partition, offset, subject_hash, reason))


class BatchFolder:
    """Fetches what the fold needs, keys and state, and then folds."""

    def __init__(self, journal: Journal, fold: Fold, tables: Tables, partition: int) -> None:
        self._journal = journal
        self._fold = fold
        self._states = SubjectStates(tables, partition)
        self._tables = tables
        self._partition = partition
        self._unflushed: list[Episode] = []
        self._histories: dict[str, History] = {}
        """Of the batch in hand."""

    async def resume(self, subject_hash: str, flushed: Checkpoint) -> Head:
        """Loads a subject's state, and says where its chain stands."""
        await self._states.load([subject_hash], flushed)
        return self._states[subject_hash].head

    def adopt(self, entries: Sequence[Entry]) -> None:
        """Takes a resumed subject's next entries, which another process has folded."""
        for entry in entries:
            self._states.advance(entry.record)
            self._unflushed += entry.episodes

    async def fold(
        self, records: Sequence[Stored], flushed: Checkpoint, unread: Container[int] = ()
    ) -> Batch:
        """The records at the `unread` offsets only take their places in their chains."""
        batch, keyring = Batch(self._partition), self._journal.keyring
        envelopes = list(self._authentic(records, batch))
        subjects = {envelope.subject_hash for envelope in envelopes}
        await self._states.load(subjects, flushed)
        self._histories = histories = await self._journal.erasures.of(subjects)
        keys = await keyring.for_opening({e.header.key_id for e in envelopes if e.header.key_id})
        for envelope in (each for each in envelopes if each.stored.offset not in unread):
            with _quarantining(envelope, batch):
                batch.events[envelope.stored.offset] = envelope.open(keys)
        more = {key for envelope in envelopes for key in self._other_keys(envelope, batch)}
        keys = {**keys, **await keyring.for_opening(more - keys.keys())}
        await self._journal.refresh_marks(histories)
        suspects: dict[Scope, list[Entry]] = defaultdict(list)
        for envelope in envelopes:
            if self._lost_its_dialogue(envelope, keys, batch):
                await self._follow_again(envelope, keys, batch, flushed)
            if len(envelope.body) > _LARGE_BYTES:
                entry = await in_background(partial(self._entry, envelope, keys, batch))
                await self._journal.refresh_marks(histories)
            else:
                entry = self._entry(envelope, keys, batch)
            self._states.advance(entry.record)
            batch.entries.append(entry := redact(entry, histories[envelope.subject_hash]))
            if self._forget_is_ahead(_scope(envelope)) and any(map(may_lean, entry.statements)):
                suspects[_scope(envelope)].append(entry)
        del self._unflushed[: bisect_left(self._unflushed, flushed.offset, key=lambda e: e.offset)]
        self._unflushed += (episode for entry in batch.entries for episode in entry.episodes)
        for scope, entries in suspects.items():
            await self._drop_forgotten_values(scope, entries, flushed)
        return batch

    def _lost_its_dialogue(self, envelope: Envelope, keys: Keys, batch: Batch) -> bool:
        """Whether a cut has destroyed the state that its turns follow on from."""
        carried = self._states[envelope.subject_hash].dialogues.get(envelope.header.session_hash)
        if not (carried and isinstance(batch.events.get(envelope.stored.offset), MessagesAdded)):
            return False
        alive = [key for key_id in carried.keys if (key := keys[key_id])]
        is_cut = len(alive) == len(carried.keys) and any(key.cut for key in alive)
        return is_cut and open_text(carried, keys) is None

    async def _follow_again(
        self, envelope: Envelope, keys: Keys, batch: Batch, flushed: Checkpoint
    ) -> None:
        """Works that state out from the turns that are left, as a fold from the start would."""
        event, scope = batch.events[envelope.stored.offset], _scope(envelope)
        assert isinstance(event, MessagesAdded)
        state, history = self._states[scope.subject_hash], self._histories[scope.subject_hash]
        latest = [episode for entry in batch.entries for episode in entry.episodes]
        turns = await self._turns(scope.subject_hash, event.session, flushed, latest)
        resets = resets_of(history, scope.session_hash, state.erasures)
        since = [turn for turn in turns if turn.seq > max(resets, default=0)]
        dialogue = orjson.dumps(dialogue_after(since, self._fold.rulebooks[event.tenant])).decode()
        key_ids = state.dialogues[scope.session_hash].keys
        state.dialogues[scope.session_hash] = seal_dialogue(dialogue, key_ids, keys, "")

    async def _turns(
        self, subject_hash: str, session: str, flushed: Checkpoint, latest: Sequence[Episode] = ()
    ) -> list[Episode]:
        """A session's messages that are not erased, as far as they are folded."""
        earlier = await self._tables.select(Episode, [subject_hash], flushed.offset)
        (await self._tables.checkpoints.read(self._partition)).require(flushed)
        later = (turn for turn in (*self._unflushed, *latest) if turn.offset >= flushed.offset)
        return [
            turn
            for turn in (*earlier, *later)
            if (turn.subject_hash, turn.session, turn.kind) == (subject_hash, session, "message")
            and not is_erased(turn, self._histories[subject_hash])
        ]

    def _forget_is_ahead(self, scope: Scope) -> bool:
        """Whether the session has lost a message to an erasure that the fold has yet to reach."""
        requests = self._histories[scope.subject_hash].requests
        return any(
            erased.extent == "items"
            and erased.id not in self._states[scope.subject_hash].erasures
            and scope.session_hash in erased.session_hashes
            for erased in (request.erased for request in requests)
        )

    async def _drop_forgotten_values(
        self, scope: Scope, entries: list[Entry], flushed: Checkpoint
    ) -> None:
        """The fold may have followed a forgotten message that it could still open.

        An erasure names the facts that took a value from those, but not those that new rules find.
        """
        subject_hash, session_hash, first = *scope, entries[0]
        tenant, session = first.statements[0].tenant, first.statements[0].session
        turns = await self._turns(subject_hash, session, flushed)
        resets = resets_of(
            self._histories[subject_hash], session_hash, self._states[subject_hash].erasures
        )
        rereading = Rereading(self._fold.rulebooks[tenant], resets)
        by_seq = {entry.record.seq: entry for entry in entries}
        for turn in turns:
            rereading.read(turn)
            if entry := by_seq.get(turn.seq):
                entry.statements = [
                    s
                    for s in entry.statements
                    if s.message_id != turn.id or not rereading.leans(s, turn)
                ]

    def _authentic(self, records: Sequence[Stored], batch: Batch) -> Iterator[Envelope]:
        """A record that is not ours belongs to no subject, and so to no chain."""
        for stored in records:
            try:
                yield read_envelope(stored, self._journal.secret)
            except CorruptDataError as error:
                batch.set_aside(stored.offset, "", str(error))

    def _other_keys(self, envelope: Envelope, batch: Batch) -> Iterator[str]:
        dialogues = self._states[envelope.subject_hash].dialogues
        if dialogue := dialogues.get(envelope.header.session_hash):
            yield from dialogue.keys
        if isinstance(event := batch.events.get(envelope.stored.offset), Event):
            for sealed in event.sealed_texts():
                yield from sealed.keys

    def _entry(self, envelope: Envelope, keys: Keys, batch: Batch) -> Entry:
        state = self._states[envelope.subject_hash]
        if envelope.stored.offset in batch.events:
            with _quarantining(envelope, batch):
                event = batch.events[envelope.stored.offset]
                return self._fold(
                    envelope, event, state, keys, self._histories[envelope.subject_hash].pins
                )
        return Entry(link(envelope, state.head))


def _scope(envelope: Envelope) -> Scope:
    return Scope(envelope.subject_hash, envelope.header.session_hash)


@contextmanager
def _quarantining(envelope: Envelope, batch: Batch) -> Iterator[None]:
    try:
        yield
    except (NewerFormatError, MemoryError):
        raise
    except Exception as error:  # noqa: BLE001 (one record must not stop all others)
        # The error's message may quote the customer, so only its type is kept.
        reason = f"the fold failed with {type(error).__name__}"
        batch.set_aside(envelope.stored.offset, envelope.subject_hash, reason)
