"""Reads and writes the control log, and keeps the erasure log beside it current.

key    the event's type and version, as "type/version"
value  the event (JSON) | tag (16 bytes)
"""

import asyncio
import base64
import logging
import math
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice, takewhile
from typing import Protocol, TypeVar

from afterlog.api.ids import new_id
from afterlog.api.times import Clock
from afterlog.errors import AfterlogError, ConfigurationError, CorruptDataError, NewerFormatError
from afterlog.streams.concurrency import Signal
from afterlog.streams.control import upgrade
from afterlog.streams.control.erasure_log import Archive, ErasureLog
from afterlog.streams.control.events import (
    STORE_FORMAT,
    ControlEvent,
    ErasureLogFilled,
    ErasureLogStarted,
    HoldPlaced,
    HoldReleased,
    MasterKeyRotated,
    StoreCreated,
)
from afterlog.streams.control.state import ControlState, Privacy, Teachings
from afterlog.streams.crypto.ciphers import StoreSecret, unsigned
from afterlog.streams.crypto.master_key import FetchedKey, MasterKey
from afterlog.streams.events import decode
from afterlog.streams.log.port import Log, Record, Stored, scan

logger = logging.getLogger("afterlog")

_CLOCK_MARGIN = 1.2
"""For a clock that runs slower on the host that holds a lease."""
_MOVED_KEYS = tuple(f"{each.type}/".encode() for each in upgrade.MOVED)
_MOVED_AT_ONCE = 2000


class ControlFold(Protocol):
    def apply(self, event: ControlEvent) -> None: ...


F = TypeVar("F", bound=ControlFold)


class ControlLog:
    def __init__(self, log: Log, created: StoreCreated, secret: StoreSecret) -> None:
        self.log = log
        self.created = created
        self.secret = secret
        self.state = ControlState()
        self.privacy = Privacy()
        self._erasures: ErasureLog | None = None
        self.teachings = Teachings()
        self.master_fingerprints = [created.master_fingerprint]
        """Of each master key that the store has had. The last is its present one."""
        self.changed = Signal()
        self.ignored: list[int] = []
        """The offsets of records that do not bear this store's tag."""
        self._events: list[ControlEvent] = []
        self._folds: list[ControlFold] = [self.state, self.privacy, self.teachings]
        self.offset = 1
        """Every record before it has been applied."""
        self.updates = 0
        """It rises whenever either log has brought something."""
        self.lease_seconds = 0.0
        """The same in every process of a store. See `renew_lease`."""
        self._asked_at = self._applied_at = -math.inf
        self._reading = asyncio.Lock()

    @classmethod
    async def open(cls, log: Log, master: MasterKey, partitions: int, clock: Clock) -> "ControlLog":
        """Creates the store if the log is empty."""
        if not await log.end(0):
            if isinstance(master, FetchedKey):
                await master.require_repeatable()
            await log.append([_creation(master, partitions, clock)])
        (first,) = await log.read(0, 0, 1)
        created = _read_creation(first)
        control = cls(log, created, await _unwrap_secret(log, created, master))
        await control.refresh()
        return control

    async def open_erasures(self, log: Log, archive: Archive, clock: Clock) -> None:
        erasures = ErasureLog(log, archive, self.secret)
        if not self.has(ErasureLogFilled):
            if not self.has(ErasureLogStarted):
                await self.append(ErasureLogStarted(at=clock.now()))
            await erasures.write_to_all(ErasureLogStarted(at=clock.now()))
            moved = upgrade.moved(await self._before(ErasureLogStarted))
            while some := list(islice(moved, _MOVED_AT_ONCE)):
                await erasures.write(some)
            await self.append(ErasureLogFilled(at=clock.now()))
        await erasures.start()
        self._erasures, self._applied_at = erasures, time.monotonic()

    @property
    def erasures(self) -> ErasureLog:
        assert self._erasures, "open_erasures comes first"
        return self._erasures

    def has(self, kind: type[ControlEvent]) -> bool:
        return any(isinstance(event, kind) for event in self._events)

    def fold_into(self, fold: F) -> F:
        """Gives it every event so far, and from now on each new one."""
        for event in self._events:
            fold.apply(event)
        self._folds.append(fold)
        return fold

    async def append(self, *events: ControlEvent) -> None:
        """Returns once `state` reflects the events."""
        await self.log.append([_encode(event, self.secret) for event in events])
        await self.refresh()

    async def append_for(self, events: Iterable[tuple[str, ControlEvent]]) -> None:
        """To the erasure log, each with its subject's hash. Returns once they are applied."""
        await self.erasures.write(events)
        await self.refresh()

    async def place_hold(self, hold: HoldPlaced) -> None:
        if hold.subject_hash:
            await self.append_for([(hold.subject_hash, hold)])
        else:
            await self.append(hold)
            await self.erasures.write_to_all(hold)  # It voids the requests that are on their way.

    async def release_hold(self, hold: HoldPlaced, release: HoldReleased) -> None:
        if hold.subject_hash:
            await self.append_for([(hold.subject_hash, release)])
        else:
            await self.append(release)

    async def refresh(self) -> None:
        """Brings `state` and `erasures` up to the ends of their logs."""
        asked_at, erasures = time.monotonic(), self._erasures
        if erasures and self.lease_seconds:  # In one round trip.
            end, ends = await asyncio.gather(self.log.end(0), erasures.log.ends())
        else:
            end, ends = await self.log.end(0), await erasures.log.ends() if erasures else []
        if end > self.offset or (erasures and erasures.is_behind(ends)):
            async with self._reading:
                async for records in scan(self.log, 0, self.offset, end):
                    for stored in records:
                        self._apply(stored)
                        self.offset = stored.offset + 1
                    self._updated()
                if erasures:
                    await erasures.catch_up(ends, self._updated)
        self._asked_at = max(self._asked_at, asked_at)

    async def renew_lease(self) -> None:
        """Makes sure that `state` has each event for which `outwait_leases` has returned anywhere.

        A refresh does that for `lease_seconds` from when it was asked for, so most calls are free.
        """
        if time.monotonic() >= self._asked_at + self.lease_seconds:
            await self.refresh()

    async def outwait_leases(self) -> None:
        """Waits until no process has a lease from before the events that this one has applied."""
        left = self._applied_at + self.lease_seconds * _CLOCK_MARGIN - time.monotonic()
        if left > 0:
            await asyncio.sleep(left)

    async def follow(self) -> None:
        """Keeps `state` current until cancelled."""
        while True:
            if await self.log.wait(0, self.offset, timeout=5):
                await self.refresh()

    def _updated(self) -> None:
        self._applied_at = time.monotonic()
        self.updates += 1
        self.changed.notify()

    async def _before(self, kind: type[ControlEvent]) -> list[ControlEvent]:
        """Every event before the first of that kind, with those that `_apply` passes over."""
        records = [r async for some in scan(self.log, 0, 1, self.offset) for r in some]
        events = (_decode(each, unsigned) for each in records if _is_ours(each, self.secret))
        return list(takewhile(lambda event: not isinstance(event, kind), events))

    def _apply(self, stored: Stored) -> None:
        if stored.key.startswith(StoreCreated.type.encode()):
            return
        if stored.key.startswith(_MOVED_KEYS) and _is_ours(stored, self.secret):
            return
        try:
            event = _decode(stored, lambda data: self.secret.verify(stored.key, data))
        except CorruptDataError as error:
            logger.error("Ignoring control record %d: %s", stored.offset, error)
            self.ignored.append(stored.offset)
            return
        self._events.append(event)
        if isinstance(event, MasterKeyRotated):
            self.master_fingerprints.append(event.master_fingerprint)
        for fold in self._folds:
            fold.apply(event)


def _encode(event: ControlEvent, secret: StoreSecret) -> Record:
    key = f"{event.type}/{event.version}".encode()
    return Record(key, secret.sign(key, event.encode()))


def _decode(stored: Stored, untag: Callable[[bytes], bytes]) -> ControlEvent:
    data = untag(stored.value)
    name, version = stored.key.decode().split("/")
    return decode(ControlEvent, name, int(version), data)


def _creation(master: MasterKey, partitions: int, clock: Clock) -> Record:
    secret, store_id = StoreSecret.generate(), new_id()
    event = StoreCreated(
        at=clock.now(),
        id=store_id,
        format=STORE_FORMAT,
        partitions=partitions,
        wrapped_secret=base64.b64encode(master.wrap(secret.material, store_id)).decode(),
        master_fingerprint=master.fingerprint,
    )
    return _encode(event, secret)


def _read_creation(first: Stored) -> StoreCreated:
    try:
        created = _decode(first, unsigned)
    except ValueError:
        created = None
    if not isinstance(created, StoreCreated):
        raise CorruptDataError(
            "The control log does not begin with the store's creation. Restore it from a backup."
        )
    if created.format > STORE_FORMAT:
        raise NewerFormatError(
            f"The store has format {created.format}, and this release of Afterlog reads up to "
            f"{STORE_FORMAT}. Upgrade Afterlog; the store has not been touched."
        )
    return created


async def _unwrap_secret(log: Log, created: StoreCreated, master: MasterKey) -> StoreSecret:
    """From its latest wrapping. Tags cannot be checked until some wrapping has given the secret."""
    rotations = [
        (stored, rotation)
        async for records in scan(log, 0, 1, await log.end(0))
        for stored in records
        if (rotation := _as_rotation(stored))
    ]
    wrappings: list[StoreCreated | MasterKeyRotated] = [
        created,
        *(rotation for _, rotation in rotations),
    ]
    secret = next(filter(None, (_unwrapped(w, created.id, master) for w in wrappings)), None)
    if secret:
        wrappings = [created, *(each for stored, each in rotations if _is_ours(stored, secret))]
    if secret := _unwrapped(wrappings[-1], created.id, master):
        return secret
    raise ConfigurationError(
        f"Wrong master key: the store needs the one with fingerprint "
        f"{wrappings[-1].master_fingerprint}, and was given {master.fingerprint}. Check "
        "AFTERLOG_MASTER_KEY, the master key file or the master_key_command."
    )


def _as_rotation(stored: Stored) -> MasterKeyRotated | None:
    """Another program's record must not keep the store from opening."""
    if stored.key.startswith(MasterKeyRotated.type.encode()):
        with suppress(ValueError, TypeError, AfterlogError):
            event = _decode(stored, unsigned)
            return event if isinstance(event, MasterKeyRotated) else None
    return None


def _unwrapped(
    wrapping: StoreCreated | MasterKeyRotated, store_id: str, master: MasterKey
) -> StoreSecret | None:
    with suppress(ConfigurationError, ValueError):
        return StoreSecret(master.unwrap(base64.b64decode(wrapping.wrapped_secret), store_id))
    return None


def _is_ours(stored: Stored, secret: StoreSecret) -> bool:
    with suppress(CorruptDataError):
        return bool(secret.verify(stored.key, stored.value))
    return False
