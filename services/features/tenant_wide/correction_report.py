"""The customers, facts and receipts that a bulk correction reaches."""

from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from typing import NamedTuple

from afterlog.api.corrections import (
    Correction,
    CorrectionReport,
    Counts,
    CustomerReached,
    FactReached,
)
from afterlog.projections.rows import ReceiptRow, Statement
from afterlog.services.features.tenant_wide.bulk_views import History, each_history, quote_from
from afterlog.services.features.tenant_wide.correction_scope import CorrectionScope, Reach, reach_of
from afterlog.services.features.tenant_wide.snapshot import (
    TenantSnapshot,
    cursor_at,
    just_after,
    read_cursor,
)
from afterlog.services.views.api_results import describe_fact
from afterlog.services.views.receipt_index import parts_of
from afterlog.streams.events.receipts import receipt_for

_IDS_AT_ONCE = 300  # A message's may take 256 bytes, and a parameter 128 KiB.


class _Reached(NamedTuple):
    place: str
    history: History
    reach: Reach


class Reporter:
    def __init__(self, snapshot: TenantSnapshot, correction: Correction) -> None:
        self._snapshot = snapshot
        self._correction = correction
        self._scope = CorrectionScope(correction)

    async def counts(self) -> Counts:
        counts, receipts = Counter[str](), set[str]()
        async for batch in self._batches(""):
            counts["customers"] += len(batch)
            counts.update(effect for each in batch for effect, _ in each.reach.effects)
            receipts.update(*(await self._receipts(batch)).values())
        return Counts(**counts, receipts=len(receipts))

    async def page(self, limit: int, cursor: str | None, counts: Counts | None) -> CorrectionReport:
        (after,) = read_cursor(cursor, "")
        found: list[_Reached] = []
        async for batch in self._batches(just_after(after) if after else ""):
            found += batch
            if len(found) > limit:
                break
        last = found[limit - 1].place if len(found) > limit else None
        found = [each for each in found if last is None or each.place <= last]
        cited = [(each.history, fact) for each in found for _, fact in each.reach.effects]
        await quote_from(self._snapshot, cited)
        receipts = await self._receipts(found)
        return CorrectionReport(
            **dict(self._correction) | {"counts": counts},
            customers=[_describe(each, receipts[each.history]) for each in found],
            cursor=cursor_at(last) if last else None,
        )

    async def _batches(self, start: str) -> AsyncIterator[list[_Reached]]:
        snapshot, scope, is_dry = self._snapshot, self._scope, self._correction.id is None
        row_filter = await scope.plan(snapshot) if is_dry else scope.marked
        supposing = scope.supposed if is_dry else None
        async for some in snapshot.batches(Statement, row_filter, start):
            yield [
                _Reached(place, history, reach)
                async for place, histories in each_history(snapshot, some, row_filter, supposing)
                for history in histories
                if (reach := self._reach_in(history))
            ]

    def _reach_in(self, history: History) -> Reach | None:
        reach = reach_of(history.view.statements, self._scope.id)
        if reach is None:
            return None
        own = [each for each in reach.effects if any(map(history.owns, each[1].statements))]
        return reach._replace(effects=own) if own else None

    async def _receipts(self, reached: list[_Reached]) -> dict[History, list[str]]:
        """Those of reads of other subjects too, which included this one."""
        by_id: dict[str, list[_Reached]] = defaultdict(list)
        for each in reached:
            for item in each.reach.faulty:
                by_id[item].append(each)
        rows: dict[History, dict[str, int]] = defaultdict(dict)
        serving = await self._serving(by_id)
        for row, parts in zip(
            serving, await parts_of(self._snapshot.runtime, serving), strict=True
        ):
            if not parts:
                continue
            receipt = receipt_for(row.subject_hash, parts[-1].id)
            for item, each in ((i, each) for i in row.served for each in by_id.get(i, ())):
                drew_on_it = {row.subject_hash, *row.included} & set(each.history.members)
                if drew_on_it and row.recorded_us in each.reach.faulty[item]:
                    rows[each.history][receipt] = row.recorded_us
        return {
            e.history: sorted(rows[e.history], key=rows[e.history].__getitem__) for e in reached
        }

    async def _serving(self, by_id: dict[str, list[_Reached]]) -> list[ReceiptRow]:
        ids, rows = list(by_id), []
        for start in range(0, len(ids), _IDS_AT_ONCE):
            some = ids[start : start + _IDS_AT_ONCE]
            members = {m for item in some for each in by_id[item] for m in each.history.members}
            rows += await self._snapshot.stored.receipts_serving(some, members)
        return await self._snapshot.visible(rows)


def _describe(reached: _Reached, receipts: list[str]) -> CustomerReached:
    _, history, reach = reached
    facts = [
        FactReached(effect=effect, fact=describe_fact(fact, history.view, reach.moment_us))
        for effect, fact in reach.effects
    ]
    return CustomerReached(subject=history.subject, facts=facts, receipts=receipts)
