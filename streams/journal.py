"""The sealed log: events go in, and come out again for those who hold the keys."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from afterlog.api.ids import new_id
from afterlog.api.times import Clock
from afterlog.errors import CorruptDataError, ForbiddenError, LimitExceededError, NotFoundError
from afterlog.streams.control.history import Histories
from afterlog.streams.control.log import ControlLog
from afterlog.streams.crypto.data_keys import DataKey
from afterlog.streams.crypto.sealing import Envelope, Header, payload_of, read_envelope, seal
from afterlog.streams.events import AnyEvent
from afterlog.streams.events.governance import Erased
from afterlog.streams.keyring import Keyring
from afterlog.streams.log.port import MAX_RECORD_BYTES, Log, Position, Record, Scope, partition_of
from afterlog.streams.log.tail import LogTail


class Appended(NamedTuple):
    subject_hash: str
    header: Header
    position: Position


Sieve = Callable[[Sequence[AnyEvent], Collection[str]], Awaitable[Sequence[AnyEvent]]]
"""Given events, and the ids of the durable keys that would seal them, those to append."""


class Journal:
    def __init__(self, log: Log, keyring: Keyring, control: ControlLog, clock: Clock) -> None:
        self.log = log
        self.tail = LogTail(log)
        self.keyring = keyring
        self.secret = control.secret
        self.erasures = control.erasures
        self._control = control
        self._clock = clock

    def partition_of(self, subject_hash: str) -> int:
        return partition_of(bytes.fromhex(subject_hash), self.log.partitions)

    def scope_of(self, tenant: str, subject: str, session: str | None) -> Scope:
        subject_hash = self.secret.subject_hash(tenant, subject)
        return Scope(subject_hash, self.secret.session_hash(subject_hash, session))

    async def opted_out(self, subject_hash: str) -> bool:
        return await self.erasures.opted_out(subject_hash)

    async def resume_clock(self) -> None:
        """For a log with one writer, whose clock may have been set back since it last ran."""
        if end := await self.log.end(0):
            (last,) = await self.log.read(0, end - 1, 1)
            with suppress(CorruptDataError):  # The fold puts it in quarantine.
                self._clock.resume_from(read_envelope(last, self.secret).header.recorded_us)

    async def refresh_marks(self, histories: Histories) -> None:
        """Call it before leaving out what these subjects have forgotten.

        One may have been erased whole meanwhile, and have used a forgotten id again.
        """
        if any(history.marks for history in histories.values()):
            await self._control.refresh()

    async def append(
        self, events: Sequence[AnyEvent], id_prefix: str = "", sieve: Sieve | None = None
    ) -> list[Appended]:
        """Returns once the events are durable, under keys that were durable before them.

        `id_prefix` starts each record's id, by which a retry can know its own first try.
        """
        with self.erasures.watching() as heard:
            scoped = await self._with_keys(events, sieve)
            appended = await self._write(scoped, id_prefix) if scoped else []
            # An erasure is in its own log for a whole lease before it is in this one. So if one
            # took a cached key ahead of these records, it shows now, and they are sealed again.
            await self._control.renew_lease()
        taken = {key_id for erased in heard for key_id in erased.key_ids}
        raced = [event for event, _, key in scoped if key.id in taken]
        again = await self.append(raced, id_prefix, sieve) if raced else []
        return [each for each in appended if each.header.key_id not in taken] + again

    async def append_under(self, events: Sequence[tuple[AnyEvent, str]]) -> list[Appended]:
        """For what was derived from logged events: each goes under their key, given by its id.

        It is erased with them even if it comes second, and left out if they are already gone.
        """
        keys = await self.keyring.for_opening({key_id for _, key_id in events})
        scoped = [
            (event, self.scope_of(event.tenant, event.subject, event.session), key)
            for event, key_id in events
            if (key := keys[key_id])
        ]
        return await self._write(scoped, "") if scoped else []

    async def append_erasures(self, erasures: Sequence[Erased]) -> None:
        """Takes those whose requests this process has seen in the erasure log."""
        await self._control.outwait_leases()
        records = [
            self._seal(erased, Scope(erased.subject_hash, ""), None, [f"{erased.id}/{erased.part}"])
            for erased in erasures
        ]
        await self.log.append([record for _, record in records])

    async def read(self, position: Position) -> tuple[Envelope, AnyEvent | Erased | None]:
        """One record, with its event unless that was erased."""
        records = await self.log.read(position.partition, position.offset, 1)
        if not records or records[0].offset != position.offset:
            raise NotFoundError(f"The log has no record at position {position}.")
        envelope = read_envelope(records[0], self.secret)
        key_ids = [envelope.header.key_id] if envelope.header.key_id else []
        return envelope, envelope.open(await self.keyring.for_opening(key_ids))

    async def _with_keys(
        self, events: Sequence[AnyEvent], sieve: Sieve | None
    ) -> list[tuple[AnyEvent, Scope, DataKey]]:
        scopes = [self.scope_of(event.tenant, event.subject, event.session) for event in events]
        for event, scope in zip(events, scopes, strict=True):
            if not event.despite_opt_out and await self.opted_out(scope.subject_hash):
                raise ForbiddenError(f"{event.subject} has opted out of being remembered.")
        keys = await self.keyring.for_sealing(set(scopes))
        if sieve and (left := await sieve(events, [key.id for key in keys.values()])) != events:
            events, scopes = left, [self.scope_of(e.tenant, e.subject, e.session) for e in left]
        return [(e, scope, keys[scope]) for e, scope in zip(events, scopes, strict=True)]

    async def _write(
        self, scoped: Sequence[tuple[AnyEvent, Scope, DataKey]], id_prefix: str
    ) -> list[Appended]:
        sealed = [self._seal(e, scope, key, e.unique_ids(), id_prefix) for e, scope, key in scoped]
        records = [record for _, record in sealed]
        positions = await self.log.append(records)
        if self._control.lease_seconds:  # Only a fleet's reads look at the log's tail.
            self.tail.remember(records, positions)
        return [
            Appended(scope.subject_hash, header, position)
            for (_, scope, _), (header, _), position in zip(scoped, sealed, positions, strict=True)
        ]

    def _seal(
        self,
        event: AnyEvent | Erased,
        scope: Scope,
        key: DataKey | None,
        unique_ids: list[str],
        id_prefix: str = "",
    ) -> tuple[Header, Record]:
        header = Header(
            id=id_prefix + new_id()[len(id_prefix) :],
            type=event.type,
            version=event.version,
            recorded_us=self._clock.micros(),
            key_id=key.id if key else "",
            session_hash=scope.session_hash,
            id_hashes=[self.secret.id_hash(scope.subject_hash, i) for i in unique_ids],
        )
        payload = payload_of(event, key)
        record = seal(payload, scope.subject_hash, header, key, self.secret)
        if (size := max(len(record.value), len(payload))) > MAX_RECORD_BYTES:
            raise LimitExceededError(
                f"A {event.type} event of {size:,} bytes is over the limit of "
                f"{MAX_RECORD_BYTES:,} for one record."
            )
        return header, record
