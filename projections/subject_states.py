"""The fold's state for the subjects that a projector has seen lately."""

from collections import OrderedDict
from collections.abc import Collection

from afterlog.projections.clickhouse.checkpoints import Checkpoint
from afterlog.projections.clickhouse.tables import Tables
from afterlog.projections.rows import RecordRow
from afterlog.projections.subject_state import SubjectState

_CAPACITY = 400_000
"""In id hashes, of about a hundred bytes each."""
_SUBJECT_WEIGHT = 8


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
