"""One tenant's rows in ClickHouse, as one question may see them.

SQL only narrows a question down to the subjects that could answer it. What holds of each is then
derived by the code that its own reads use, so the two cannot disagree.
"""

from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple, Self, TypedDict, TypeVar

from afterlog.projections.clickhouse.client import chunks
from afterlog.projections.erasing import is_erased
from afterlog.projections.rows import Episode, NoteRow, ReceiptRow, Statement
from afterlog.services.api.tenant_wide import Question
from afterlog.services.caller import Caller
from afterlog.services.retrieval.reads import Reads
from afterlog.services.tenant_wide.cursors import cursor_at, read_cursor
from afterlog.services.tenant_wide.freshness import until_fresh
from afterlog.streams.events.actions import ActionTaken
from afterlog.streams.events.receipts import ReadServed
from afterlog.streams.times import LIVE_US, from_micros, to_micros

Row = TypeVar("Row", Episode, Statement, NoteRow, ReceiptRow)

MINE = "tenant = {tenant:String} AND recorded_us <= {known:Int64}"
"""Every query starts its WHERE with this."""
AMONG = "subject_hash IN {subjects:Array(String)}"
LATEST = 10**18 - 1
SUBJECTS_AT_ONCE = 500


class Clue(NamedTuple):
    """An SQL condition on one row."""

    sql: str
    parameters: dict[str, object]


class Paged(TypedDict):
    cursor: str | None
    generation: int
    warnings: list[str]


class Survey:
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

    def table(self, row: type[Row]) -> str:
        return self.generation.tables.table_of(row)

    def hash_of(self, subject: str) -> str:
        return self.runtime.journal.secret.subject_hash(self.caller.tenant, subject)

    async def select(self, sql: str, **parameters: object) -> list[list[Any]]:
        return await self.runtime.stores.clickhouse.select(sql, **self._with(parameters))

    async def stored(self, row: type[Row], condition: str, **parameters: object) -> list[Row]:
        """Erased rows that await their purge too, so that they can be paged past."""
        rest = f"FROM {self.table(row)} WHERE {MINE} AND {condition}"
        return await self.runtime.stores.clickhouse.select_rows(row, rest, **self._with(parameters))

    def visible(self, rows: Iterable[Row]) -> list[Row]:
        return [row for row in rows if not is_erased(row, self.runtime.control.erasures)]

    async def rows(
        self, row: type[Row], subjects: Collection[str], condition: str = "1", **parameters: object
    ) -> dict[str, list[Row]]:
        """By subject hash, each once and in log order. One that has none has an empty list."""
        once = "ORDER BY subject_hash, seq, n LIMIT 1 BY subject_hash, seq, n"
        found: dict[str, list[Row]] = defaultdict(list)
        for some in chunks(subjects):
            rest = f"{AMONG} AND ({condition}) {once}"
            for each in self.visible(await self.stored(row, rest, subjects=some, **parameters)):
                found[each.subject_hash].append(each)
        return found

    async def subjects(
        self, row: type[Row], clue: Clue, start: str, limit: int, among: Sequence[str] = ()
    ) -> list[str]:
        """The hashes of the subjects that have such a row, in order, from `start` on."""
        rows = await self.select(
            f"""SELECT DISTINCT subject_hash FROM {self.table(row)}
            WHERE {MINE} AND subject_hash >= {{start:String}} AND ({clue.sql})
            AND {AMONG if among else 1} ORDER BY subject_hash LIMIT {limit:d}""",
            start=start,
            subjects=list(among),
            **clue.parameters,
        )
        return [subject_hash for (subject_hash,) in rows]

    async def batches(
        self, row: type[Row], clue: Clue, start: str = ""
    ) -> AsyncIterator[list[str]]:
        """All the subjects that have such a row, in order."""
        while some := await self.subjects(row, clue, start, SUBJECTS_AT_ONCE):
            yield some
            start = just_after(some[-1])

    def _with(self, parameters: dict[str, object]) -> dict[str, object]:
        return {"tenant": self.caller.tenant, "known": self._known_us, **parameters}

    async def _as_recorded(self, moment: datetime) -> datetime:
        """As for one subject's reads, the `at` of a live write stands for when it was recorded."""
        near = """WHERE tenant = {tenant:String} AND has([at_us, recorded_us], {moment:Int64})
            AND recorded_us - {moment:Int64} BETWEEN 0 AND {live:Int64}"""
        tables = map(self.table, (Episode, Statement, NoteRow))
        sql = " UNION ALL ".join(f"SELECT DISTINCT recorded_us FROM {t} {near}" for t in tables)
        times = [
            int(us) for (us,) in await self.select(sql, moment=to_micros(moment), live=LIVE_US)
        ]
        return from_micros(max(times)) if times and to_micros(moment) not in times else moment

    async def _go_back(self, known_at: datetime) -> None:
        self.now_us = self._known_us = to_micros(known_at)
        state = self.runtime.control.state
        then = state.live_at(known_at)
        witness = state.witness_of(then)
        if witness.status == "kept":
            kept = self.runtime.generation(witness.number)
            # Nothing refills a kept generation, so if ClickHouse has lost it, it is as if dropped.
            if any(await kept.tables.checkpoints.offsets(self.runtime.stores.events.partitions)):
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
