"""The feed of changes to facts.

Nothing is stored for the feed. The tables say which subjects a stretch of the log touched, and the
changes are worked out from their views, so what an erasure hides from reads is hidden here too.
A subject's facts are those that `facts` gives, so a visitor's changes are its customer's as well.
"""

import re
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from afterlog.api.facts import Change, Changes, Fact, ReadChanges
from afterlog.api.ids import derived_id
from afterlog.errors import CorruptDataError, InvalidInputError, UnavailableError
from afterlog.projections.facts import present, timeline
from afterlog.projections.projector import Generation
from afterlog.projections.stores.clickhouse.queries import backlogs
from afterlog.services.core.dispatch import Caller, named_subject
from afterlog.services.core.progress import ask_for_a_flush
from afterlog.services.core.runtime import ASKING_SECONDS
from afterlog.services.views.api_results import describe_fact
from afterlog.services.views.cache import Current
from afterlog.services.views.reads import Reads
from afterlog.services.views.view import View
from afterlog.streams.control.events import ControlEvent, RestoreFinished
from afterlog.streams.control.history import History
from afterlog.streams.crypto.ciphers import StoreSecret
from afterlog.streams.events.links import VisitorListed

PAGE_RECORDS = 200

_POLL_SECONDS = 0.5
_FORM = re.compile(r"([0-9a-f]{24})((?:\.[0-9]{1,18})+)")
_CONCEALED = re.compile(r"([0-9a-f]{24})-((?:[0-9a-f]{2})+)")


class Cursor(NamedTuple):
    epoch: str
    """Names the log and the generation. Under another, the offsets mean nothing."""
    offsets: list[int]
    """For each partition, the first that has not been served."""

    def __str__(self) -> str:
        return ".".join([self.epoch, *map(str, self.offsets)])

    def concealed(self, secret: StoreSecret) -> str:
        return f"{self.epoch}-{secret.conceal(self.offsets)}"

    @classmethod
    def parse(cls, text: str, secret: StoreSecret | None = None) -> "Cursor":
        if secret and (found := _CONCEALED.fullmatch(text)):
            try:
                return cls(found[1], secret.reveal(found[2]))
            except CorruptDataError:  # Another store's, so the feed starts over.
                return cls(found[1], [])
        if not (found := _FORM.fullmatch(text)):
            raise InvalidInputError('cursor must be one that the feed gave, or "now"')
        return cls(found[1], [int(offset) for offset in found[2][1:].split(".")])


class _LatestRestore:
    id = ""

    def apply(self, event: ControlEvent) -> None:
        if isinstance(event, RestoreFinished):
            self.id = event.id


class Feed:
    def __init__(self, reads: Reads) -> None:
        self._runtime = reads.runtime
        self._views = reads.views
        self._link_groups = reads.link_groups
        self._restore = reads.runtime.control.fold_into(_LatestRestore())

    async def changes(self, call: ReadChanges, caller: Caller) -> Changes:
        deadline, given = time.monotonic() + call.wait, call.cursor
        only = named_subject(self._runtime, call, caller)
        secret = self._runtime.journal.secret

        def written(cursor: Cursor) -> str:
            return str(cursor) if caller.role == "operator" else cursor.concealed(secret)

        while True:
            await self._runtime.control.refresh()
            live = self._runtime.live
            epoch = self._epoch(live)
            ends = await live.tables.checkpoints.offsets(self._runtime.stores.events.partitions)
            await self._hasten(ends)
            beginning, end = Cursor(epoch, [0] * len(ends)), Cursor(epoch, ends)
            start = (
                beginning
                if given is None
                else end
                if given == "now"
                else Cursor.parse(given, secret)
            )
            if start.epoch != epoch or len(start.offsets) != len(ends):
                return Changes(changes=[Change(type="reset")], cursor=written(beginning))
            changes, reached = await self._page(live, caller, only, start.offsets, ends)
            given = written(Cursor(epoch, reached))
            is_at_the_end = all(offset >= last for offset, last in zip(reached, ends, strict=True))
            if changes or (is_at_the_end and time.monotonic() >= deadline):
                return Changes(changes=changes, cursor=given)
            if is_at_the_end:
                await self._runtime.progressed.next(min(_POLL_SECONDS, call.wait))

    async def _hasten(self, flushed: list[int]) -> None:
        """The feed goes by the tables, so while it is followed they are written each second."""
        runtime = self._runtime
        is_due = time.monotonic() >= runtime.asked_at + ASKING_SECONDS
        if is_due and flushed != await runtime.ends():
            await ask_for_a_flush(runtime)

    async def _page(
        self, live: Generation, caller: Caller, only: str | None, starts: list[int], ends: list[int]
    ) -> tuple[list[Change], list[int]]:
        tables, tenant = live.tables, caller.tenant
        watched = await self._follow([only], live, _visitors_ever) if only else []
        touches, ends = await backlogs.touches(tables, tenant, watched, starts, ends, PAGE_RECORDS)
        histories = await self._runtime.control.erasures.of(
            t.subject_hash for t in touches if t.erases
        )
        touches = [t for t in touches if not t.erases or _is_of(tenant, histories[t.subject_hash])]
        erased = news = {touch.subject_hash for touch in touches if touch.erases}
        while news := await backlogs.customers_listing(tables, tenant, sorted(news)) - erased:
            erased |= news
        touched = [*(touch.subject_hash for touch in touches), *sorted(erased)]
        changes: list[Change] = []
        for subject_hash in await self._follow(touched, live, _customers_ever):
            if only not in (None, subject_hash):
                continue
            if subject_hash in erased:
                changes.append(Change(type="erased", subject_hash=subject_hash))
            since = [0] * len(starts) if subject_hash in erased else starts
            changes += await self._differences(subject_hash, live, caller, since, ends)
        return changes, ends

    async def _differences(
        self,
        subject_hash: str,
        live: Generation,
        caller: Caller,
        starts: list[int],
        ends: list[int],
    ) -> list[Change]:
        view, now_us = await self._view(subject_hash, live), self._runtime.clock.micros()
        moment = present(view.statements, now_us)
        partition = self._runtime.journal.partition_of(subject_hash)
        is_linked = bool(_visitors_ever(view))
        among = await self._link_groups.links_for(subject_hash, caller) if is_linked else None

        async def facts_before(offsets: list[int], among: set[str] | None) -> dict[str, Fact]:
            if not is_linked:
                said = [row for row in view.statements if row.offset < offsets[partition]]
                return {fact.id: describe_fact(fact, view, moment) for fact in timeline(said)}
            link_group = await self._link_groups.of(subject_hash, among=among, offsets=offsets)
            _require_current(link_group.currents, live)
            joined = link_group.view
            at = max(moment, present(joined.statements, now_us))
            return {fact.id: describe_fact(fact, joined, at) for fact in joined.facts}

        # A bound key follows only the links in force, and may have been told of others before.
        befores = [await facts_before(starts, None)]
        befores += [] if among is None else [await facts_before(starts, among)]
        after = await facts_before(ends, among)
        gone = sorted({fact_id for before in befores for fact_id in before} - after.keys())
        return [
            *(Change(type="removed", subject_hash=subject_hash, id=fact_id) for fact_id in gone),
            *(
                Change(type="fact", subject_hash=subject_hash, id=fact_id, fact=fact)
                for fact_id, fact in after.items()
                if any(fact != before.get(fact_id) for before in befores)
            ),
        ]

    async def _follow(
        self, subjects: list[str], live: Generation, step: Callable[[View], list[str]]
    ) -> list[str]:
        """These, and all that their links lead to."""
        found = list(dict.fromkeys(subjects))
        for subject_hash in found:
            found += [h for h in step(await self._view(subject_hash, live)) if h not in found]
        return found

    async def _view(self, subject_hash: str, live: Generation) -> View:
        current = await self._views.current(subject_hash)
        _require_current([current], live)
        return current.view

    def _epoch(self, live: Generation) -> str:
        return derived_id("", self._runtime.control.created.id, self._restore.id, str(live.number))


def _is_of(tenant: str, history: History) -> bool:
    """An erasure's record does not say whose it is."""
    return any(request.tenant == tenant for request in history.requests)


def _require_current(currents: Sequence[Current], live: Generation) -> None:
    if any(each.stale or each.generation.number != live.number for each in currents):
        raise UnavailableError("The projections are catching up. Try again shortly.")


def _visitors_ever(view: View) -> list[str]:
    notes = (row.event for row in view.notes if row.type == VisitorListed.type)
    return sorted({note.visitor_hash for note in notes if isinstance(note, VisitorListed)})


def _customers_ever(view: View) -> list[str]:
    links = *view.links.in_force.values(), *view.links.ended
    return sorted({link.customer_hash for link in links})
