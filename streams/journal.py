"""The sealed log: events go in, and come out again for those who hold the keys."""

from collections.abc import Sequence
from typing import NamedTuple

from afterlog.streams.errors import LimitExceededError, NotFoundError
from afterlog.streams.events import Event
from afterlog.streams.ids import new_id
from afterlog.streams.keyring import DataKey, Keyring
from afterlog.streams.keys import Scope
from afterlog.streams.log import MAX_RECORD_BYTES, Log, Position, Record, partition_of
from afterlog.streams.sealing import Envelope, Header, read_envelope, seal
from afterlog.streams.secret import StoreSecret
from afterlog.streams.times import Clock


class Appended(NamedTuple):
    subject_hash: str
    header: Header
    position: Position


class Journal:
    def __init__(self, log: Log, keyring: Keyring, secret: StoreSecret, clock: Clock) -> None:
        self.log = log
        self.keyring = keyring
        self.secret = secret
        self.clock = clock

    def partition_of(self, subject_hash: str) -> int:
        return partition_of(bytes.fromhex(subject_hash), self.log.partitions)

    def scope_of(self, tenant: str, subject: str, session: str | None) -> Scope:
        subject_hash = self.secret.subject_hash(tenant, subject)
        return Scope(subject_hash, self.secret.session_hash(subject_hash, session))

    async def append(self, events: Sequence[Event]) -> list[Appended]:
        """Returns once the events are durable. Their keys are durable before they are."""
        scopes = [self.scope_of(event.tenant, event.subject, event.session) for event in events]
        keys = await self.keyring.for_sealing(set(scopes))
        sealed = [
            self._seal(event, scope, keys[scope])
            for event, scope in zip(events, scopes, strict=True)
        ]
        positions = await self.log.append([record for _, record in sealed])
        return [
            Appended(scope.subject_hash, header, position)
            for scope, (header, _), position in zip(scopes, sealed, positions, strict=True)
        ]

    async def read(self, position: Position) -> tuple[Envelope, Event | None]:
        """One record, with its event unless that was erased."""
        records = await self.log.read(position.partition, position.offset, 1)
        if not records or records[0].offset != position.offset:
            raise NotFoundError(f"The log has no record at position {position}.")
        envelope = read_envelope(records[0], self.secret)
        key = (await self.keyring.for_opening([envelope.header.key_id]))[envelope.header.key_id]
        return envelope, envelope.open(key) if key else None

    def _seal(self, event: Event, scope: Scope, key: DataKey) -> tuple[Header, Record]:
        header = Header(
            id=new_id(),
            type=event.type,
            version=event.version,
            recorded_us=self.clock.micros(),
            key_id=key.id,
            session_hash=scope.session_hash,
            id_hashes=[self.secret.id_hash(scope.subject_hash, i) for i in event.unique_ids()],
        )
        record = seal(event.encode(), scope.subject_hash, header, key, self.secret)
        if len(record.value) > MAX_RECORD_BYTES:
            raise LimitExceededError(
                f"A {event.type} event of {len(record.value):,} bytes is over the limit of "
                f"{MAX_RECORD_BYTES:,} for one record."
            )
        return header, record
