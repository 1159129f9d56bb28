"""Signed heads: for each partition, how many records it held, and a hash chain over them all."""

import asyncio
from collections.abc import AsyncIterator
from datetime import datetime
from functools import reduce
from typing import Any, NamedTuple

from afterlog.api.audit import Problem, SignedHead, SignHead
from afterlog.projections.fold.subject_state import extend_chain, record_digest
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.runtime import Runtime
from afterlog.streams.control.events import ControlEvent, HeadSigned, RestoreFinished
from afterlog.streams.events import Actor
from afterlog.streams.log.port import Log, Stored, scan

HEAD_TYPE = "afterlog-head"
HEAD_FORMAT = 1

_EVERY_SECONDS = 3600
_CHECK_SECONDS = 60


class Tally(NamedTuple):
    records: int = 0
    chain: str = ""

    def after(self, stored: Stored) -> "Tally":
        digest = record_digest(stored.key, stored.value)
        return Tally(self.records + 1, extend_chain(self.chain, digest))

    async def through(self, batches: AsyncIterator[list[Stored]]) -> "Tally":
        tally = self
        async for records in batches:
            tally = reduce(Tally.after, records, tally)
            await asyncio.sleep(0)
        return tally


def tallies_of(head: dict[str, Any]) -> list[Tally]:
    return [Tally(**partition) for partition in head["partitions"]]


class Heads:
    def __init__(self, runtime: Runtime) -> None:
        self.logged: list[HeadSigned] = []
        """Those that describe this log, and not one that it was restored from."""
        self.restored_at: datetime | None = None
        self._runtime = runtime
        runtime.control.fold_into(self)

    def apply(self, event: ControlEvent) -> None:
        if isinstance(event, HeadSigned):
            self.logged.append(event)
        elif isinstance(event, RestoreFinished):
            self.logged.clear()
            self.restored_at = event.at

    async def head(self, call: SignHead, caller: Caller) -> SignedHead:
        return SignedHead(head=await self._sign(caller.actor(call.actor)))

    async def step(self) -> None:
        await asyncio.sleep(_CHECK_SECONDS)
        last, now = self.logged[-1] if self.logged else None, self._runtime.clock.now()
        due = last is None or (now - last.at).total_seconds() >= _EVERY_SECONDS
        if due and (last is None or last.offsets != await self._runtime.ends()):
            await self._sign(Actor(agent="afterlog-heads"))

    async def _sign(self, actor: Actor) -> dict[str, Any]:
        """Takes up from the last head, so a record changed before that shows in every later one."""
        runtime = self._runtime
        await runtime.control.refresh()
        last, ends = self.logged[-1] if self.logged else None, await runtime.ends()
        before, log = last.head if last else {}, runtime.stores.erasures
        offsets, erasure_offsets = (last.offsets, last.erasure_offsets) if last else ([], [])
        tallies = await _go_on(runtime.stores.events, before.get("partitions"), offsets, ends)
        erasure_ends = await log.ends()
        erasures = await _go_on(log, before.get("erasures"), erasure_offsets, erasure_ends)
        log = runtime.stores.control
        control = await Tally().through(scan(log, 0, 0, await log.end(0)))
        now = runtime.clock.now()
        head = runtime.signer.sign(
            {
                "type": HEAD_TYPE,
                "format": HEAD_FORMAT,
                "store": runtime.control.created.id,
                "at": now,
                "partitions": tallies,
                "control": control._asdict(),
                "erasures": erasures,
            }
        )
        await runtime.control.append(
            HeadSigned(at=now, actor=actor, head=head, offsets=ends, erasure_offsets=erasure_ends)
        )
        return head


async def _go_on(
    log: Log, tallies: list[dict[str, Any]] | None, starts: list[int], ends: list[int]
) -> list[dict[str, Any]]:
    """Each partition's tally, from where it stood, if anywhere."""
    found = []
    for partition, end in enumerate(ends):
        tally, start = (Tally(**tallies[partition]), starts[partition]) if tallies else (Tally(), 0)
        found.append((await tally.through(scan(log, partition, start, end)))._asdict())
    return found


class HeadWalk:
    """Holds a partition's running hash against each head, as the count of records reaches it."""

    def __init__(self, name: str, tallies: list[tuple[Tally, str]]) -> None:
        """`name` begins each position. Each tally comes with the time of its head."""
        self._name = name
        self._ahead = sorted((each for each in tallies if each[0].records), reverse=True)
        self._tally = Tally()
        self._sound_before = self._end = 0
        self._mismatch: str | None = None

    def take(self, records: list[Stored]) -> None:
        for stored in records:
            self._tally, self._end = self._tally.after(stored), stored.offset + 1
            while (
                not self._mismatch
                and self._ahead
                and self._ahead[-1][0].records == self._tally.records
            ):
                tally, at = self._ahead.pop()
                if tally == self._tally:
                    self._sound_before = self._end
                else:
                    self._mismatch = (
                        f"the records from here up to offset {stored.offset} are not those that "
                        f"the head of {at} was signed for"
                    )

    def problems(self) -> list[Problem]:
        position = f"{self._name}:{self._sound_before}"
        if self._mismatch:
            return [Problem(position=position, reason=self._mismatch)]
        if not self._ahead:
            return []
        tally, at = self._ahead[-1]
        reason = (
            f"records are missing from here on: the head of {at} counts {tally.records:,}, and "
            f"the log has {self._tally.records:,}"
        )
        return [Problem(position=position, reason=reason)]
