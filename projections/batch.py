"""Folds a batch of records, setting aside those that cannot be folded."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

from afterlog.projections.fold import Fold, link
from afterlog.projections.rows import Entry, Quarantined
from afterlog.projections.subject_states import SubjectStates
from afterlog.streams.errors import CorruptDataError, NewerFormatError
from afterlog.streams.keyring import Keys
from afterlog.streams.log import Position, Stored
from afterlog.streams.sealing import Envelope, read_envelope
from afterlog.streams.secret import StoreSecret

logger = logging.getLogger("afterlog")


@dataclass(slots=True)
class Batch:
    partition: int
    entries: list[Entry] = field(default_factory=list)
    quarantined: list[Quarantined] = field(default_factory=list)

    def authentic(self, records: Sequence[Stored], secret: StoreSecret) -> list[Envelope]:
        """A record that is not ours belongs to no subject, and so to no chain."""
        envelopes = []
        for stored in records:
            try:
                envelopes.append(read_envelope(stored, secret))
            except CorruptDataError as error:
                self._set_aside(stored.offset, "", str(error))
        return envelopes

    def fold(
        self, fold: Fold, envelopes: Sequence[Envelope], keys: Keys, states: SubjectStates
    ) -> None:
        for envelope in envelopes:
            state, key = states[envelope.subject_hash], keys[envelope.header.key_id]
            try:
                entry = fold(envelope, envelope.open(key) if key else None, state)
            except (NewerFormatError, MemoryError):
                raise
            except Exception as error:  # noqa: BLE001 (one record must not stop all others)
                # The error's message may quote the customer, so only its type is kept.
                reason = f"the fold failed with {type(error).__name__}"
                self._set_aside(envelope.stored.offset, envelope.subject_hash, reason)
                entry = Entry(link(envelope, state))
            states.advance(entry.record)
            self.entries.append(entry)

    def _set_aside(self, offset: int, subject_hash: str, reason: str) -> None:
        logger.error("Quarantined the record at %s: %s", Position(self.partition, offset), reason)
        self.quarantined.append(Quarantined(self.partition, offset, subject_hash, reason))
