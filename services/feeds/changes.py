"""The `changes` call.

Nothing is stored for the feed. The tables say which subjects a stretch of the log touched, and the
changes are worked out from their views, so what an erasure hides from reads is hidden here too.
"""

import time
from collections.abc import Iterator

from afterlog.projections.facts import present, timeline
from afterlog.projections.generation import Generation
from afterlog.services.api.changes import Change, Changes, ReadChanges
from afterlog.services.api.facts import Fact
from afterlog.services.caller import Caller
from afterlog.services.facts.describing import describe_fact
from afterlog.services.feeds.cursors import Cursor
from afterlog.services.feeds.touches import find_touches
from afterlog.services.handlers import Handlers
from afterlog.services.retrieval.reads import Reads
from afterlog.services.retrieval.view import View
from afterlog.services.stamps import named_subject
from afterlog.streams.control.events import ControlEvent
from afterlog.streams.control.events.restore import RestoreFinished
from afterlog.streams.errors import UnavailableError
from afterlog.streams.ids import derived_id

_POLL_SECONDS = 0.5


class _LatestRestore:
    id = ""

    def apply(self, event: ControlEvent) -> None:
        if isinstance(event, RestoreFinished):
            self.id = event.id


class Feed:
    def __init__(self, reads: Reads) -> None:
        self._runtime = reads.runtime
        self._views = reads.views
        self._restore = reads.runtime.control.fold_into(_LatestRestore())

    async def changes(self, call: ReadChanges, caller: Caller) -> Changes:
        deadline, given = time.monotonic() + call.wait, call.cursor
        only = named_subject(self._runtime, call, caller)
        while True:
            await self._runtime.control.refresh()
            live = self._runtime.live
            epoch = self._epoch(live)
            ends = await live.tables.checkpoints.offsets(self._runtime.stores.events.partitions)
            beginning, end = Cursor(epoch, [0] * len(ends)), Cursor(epoch, ends)
            start = beginning if given is None else end if given == "now" else Cursor.parse(given)
            if start.epoch != epoch or len(start.offsets) != len(ends):
                return Changes(changes=[Change(type="reset")], cursor=str(beginning))
            changes, reached = await self._page(live, caller.tenant, only, start.offsets, ends)
            given = str(Cursor(epoch, reached))
            is_at_the_end = all(offset >= last for offset, last in zip(reached, ends, strict=True))
            if changes or (is_at_the_end and time.monotonic() >= deadline):
                return Changes(changes=changes, cursor=given)
            if is_at_the_end:
                await self._runtime.progressed.next(min(_POLL_SECONDS, call.wait))

    async def _page(
        self, live: Generation, tenant: str, only: str | None, starts: list[int], ends: list[int]
    ) -> tuple[list[Change], list[int]]:
        runtime = self._runtime
        touches, ends = await find_touches(runtime, live, tenant, only, starts, ends)
        touches = [t for t in touches if not t.erases or self._owns(tenant, t.subject_hash)]
        erased = {touch.subject_hash for touch in touches if touch.erases}
        changes: list[Change] = []
        for subject_hash, partition in {t.subject_hash: t.partition for t in touches}.items():
            current, start = await self._views.current(subject_hash), starts[partition]
            if current.stale or current.generation.number != live.number:
                raise UnavailableError("The projections are catching up. Try again shortly.")
            if subject_hash in erased:
                changes.append(Change(type="erased", subject_hash=subject_hash))
                start = 0
            changes += _differences(current.view, start, ends[partition], runtime.clock.micros())
        return changes, ends

    def _epoch(self, live: Generation) -> str:
        return derived_id("", self._runtime.control.created.id, self._restore.id, str(live.number))

    def _owns(self, tenant: str, subject_hash: str) -> bool:
        """An erasure's record does not say whose it is."""
        requests = self._runtime.control.erasures.requests.get(subject_hash, ())
        return any(request.tenant == tenant for request in requests)


def _differences(view: View, start: int, end: int, now_us: int) -> Iterator[Change]:
    moment = present(view.statements, now_us)

    def facts_before(offset: int) -> dict[str, Fact]:
        facts = timeline([statement for statement in view.statements if statement.offset < offset])
        return {fact.id: describe_fact(fact, view, moment) for fact in facts}

    before, after = facts_before(start), facts_before(end)
    for fact_id in sorted(before.keys() - after.keys()):
        yield Change(type="removed", subject_hash=view.subject_hash, id=fact_id)
    for fact_id, fact in after.items():
        if fact != before.get(fact_id):
            yield Change(type="fact", subject_hash=view.subject_hash, id=fact_id, fact=fact)


def feed_handlers(reads: Reads) -> Handlers:
    return {ReadChanges: Feed(reads).changes}
