"""One tenant's rows in ClickHouse, as one question may see them.

SQL only narrows a question down to the subjects that could answer it. What holds of each is then
derived by the code that its own reads use, so the two cannot disagree.
"""

import re
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Container, Iterable, Sequence
from datetime import datetime
from typing import Any, Self, TypedDict, TypeVar

from afterlog.api.tenant_wide import Question
from afterlog.api.times import from_micros, to_micros
from afterlog.api.validation import bad_cursor
from afterlog.errors import CorruptDataError
from afterlog.projections.erased_rows import unerased
from afterlog.projections.rows import Episode, NoteRow, ReceiptRow, Statement
from afterlog.projections.stores.clickhouse.queries import filters
from afterlog.projections.stores.clickhouse.queries.filters import LATEST, RowFilter
from afterlog.projections.stores.clickhouse.queries.tenant import (
    TenantRows,
)
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.progress import until_flushed
from afterlog.services.core.runtime import Runtime
from afterlog.services.views.reads import Reads
from afterlog.streams.crypto.sealing import read_envelope
from afterlog.streams.events.governance import ActionTaken
from afterlog.streams.events.receipts import ReadServed

Row = TypeVar("Row", Episode, Statement, NoteRow, ReceiptRow)

SUBJECTS_AT_ONCE = 500

_MOST_TO_LOOK_AT = 100
_CURSOR_PARTS = {int: re.compile("-?[0-9]{1,18}"), str: re.compile("[0-9a-z_]{0,64}")}


async def until_fresh(runtime: Runtime, irrelevant: Container[str]) -> None:
    """Waits for ClickHouse, unless all that it lacks are events of the `irrelevant` types.

    Every question logs who asked it. Waiting for that record would cost each one a flush.
    """
    ends = await runtime.ends()
    offsets = await runtime.live.tables.checkpoints.offsets(len(ends))
    if any(offsets) and sum(ends) - sum(offsets) <= _MOST_TO_LOOK_AT:
        for partition, (start, end) in enumerate(zip(offsets, ends, strict=True)):
            if start < end and not await _holds_only(runtime, partition, start, end, irrelevant):
                break
        else:
            return
    await until_flushed(runtime)


async def _holds_only(
    runtime: Runtime, partition: int, start: int, end: int, types: Container[str]
) -> bool:
    records = await runtime.stores.events.read(partition, start, end - start)
    try:
        headers = [read_envelope(each, runtime.journal.secret).header for each in records]
    except CorruptDataError:
        return False
    return len(headers) == end - start and all(header.type in types for header in headers)


def cursor_at(*key: int | str) -> str:
    """It holds the sort key of the last item given, and never a customer's id or words."""
    return ".".join(["c1", *map(str, key)])


def read_cursor(cursor: str | None, *start: int | str) -> tuple[Any, ...]:
    """Gives `start` if there is no cursor, and otherwise values of the same types."""
    if cursor is None:
        return start
    version, *parts = cursor.split(".")
    typed = list(zip(map(type, start), parts, strict=False))
    fits = len(parts) == len(start) and all(
        _CURSOR_PARTS[kind].fullmatch(part) for kind, part in typed
    )
    if version != "c1" or not fits:
        raise bad_cursor()
    return tuple(kind(part) for kind, part in typed)


class Paged(TypedDict):
    cursor: str | None
    generation: int
    warnings: list[str]


class TenantSnapshot:
    """Open it before asking. It then holds every write and erasure acknowledged before that."""

    def __init__(self, reads: Reads, caller: Caller) -> None:
        self.reads = reads
        self.runtime = reads.runtime
        self.caller = caller
        self.generation = self.runtime.live
        self.now_us = self.runtime.clock.micros()
        self._known_us = LATEST
        self._warnings: list[str] = []

    async def open(self, *, with_receipts: bool = True) -> Self:
        irrelevant = [ActionTaken.type] if with_receipts else [ActionTaken.type, ReadServed.type]
        control, caught_up = self.runtime.control, None
        await control.refresh()
        while caught_up is not self.runtime.live:  # Another generation may go live meanwhile.
            caught_up = self.runtime.live
            await until_fresh(self.runtime, irrelevant)
            await control.refresh()
        self.generation, self.now_us = self.runtime.live, self.runtime.clock.micros()
        return self

    async def begin(self, call: Question[Any], *start: int | str) -> tuple[Any, ...]:
        """Opens it for a question, and gives the place after which its page starts.

        Later pages are of what was known at the first, so no write moves an item between pages.
        """
        first_asked_us, *place = read_cursor(call.cursor, 0, *start)
        await self.open(with_receipts=False)
        if call.known_at:
            await self._go_back(await self._as_recorded(call.known_at))
        elif call.cursor:
            self.now_us = self._known_us = first_asked_us
        return tuple(place)

    def paged(self, last: Sequence[int | str] | None) -> Paged:
        """`last` is the place to go on from, if there may be more."""
        cursor = cursor_at(self.now_us, *last) if last else None
        return Paged(cursor=cursor, generation=self.generation.number, warnings=self._warnings)

    @property
    def stored(self) -> TenantRows:
        """With the erased rows that await their purge, so that they can be paged past."""
        return TenantRows(self.generation.tables, self.caller.tenant, self._known_us)

    def hash_of(self, subject: str) -> str:
        return self.runtime.journal.secret.subject_hash(self.caller.tenant, subject)

    async def visible(self, rows: Iterable[Row]) -> list[Row]:
        return await unerased(rows, self.runtime.control.erasures)

    async def rows(
        self, row: type[Row], subjects: Collection[str], which: RowFilter = filters.ANY_ROW
    ) -> dict[str, list[Row]]:
        """By subject hash, each once and in log order. One that has none has an empty list."""
        found: dict[str, list[Row]] = defaultdict(list)
        for each in await self.visible(await self.stored.of(row, subjects, which)):
            found[each.subject_hash].append(each)
        return found

    async def batches(
        self, row: type[Row], having: RowFilter, start: str = ""
    ) -> AsyncIterator[list[str]]:
        """All the subjects that have such a row, in order."""
        while some := await self.stored.subjects(row, having, start, SUBJECTS_AT_ONCE):
            yield some
            start = just_after(some[-1])

    async def _as_recorded(self, moment: datetime) -> datetime:
        """As for one subject's reads, the `at` of a live write stands for when it was recorded."""
        times = await self.stored.recording_times(to_micros(moment))
        return from_micros(max(times)) if times and to_micros(moment) not in times else moment

    async def _go_back(self, known_at: datetime) -> None:
        self.now_us = self._known_us = to_micros(known_at)
        state = self.runtime.control.state
        then = state.live_at(known_at)
        witness = state.witness_of(then)
        if witness.status == "kept":
            kept = self.runtime.generation(witness.number)
            # Nothing refills a kept generation, so if ClickHouse has lost it, it is as if dropped.
            if await kept.tables.checkpoints.is_on_every_shard():
                self.generation = kept
                return
        if then.rules != state.live.rules:
            self._warnings.append(
                f"Generation {then.number} was live then, and cannot say. This answer is by the "
                f"rules of generation {state.live.number}, so its facts may differ."
            )


def just_after(subject_hash: str) -> str:
    """A `start` that leaves this subject out, and no later one."""
    return f"{subject_hash}0"
