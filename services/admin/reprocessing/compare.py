"""Reports how a generation differs from the live one: in its facts, and in what it would serve."""

import copy
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from itertools import chain
from typing import Any

from cachetools import LRUCache

from afterlog.api.generations import Differences, FactDifference, QueryDifference
from afterlog.api.recall import BuildContext
from afterlog.api.times import from_micros
from afterlog.errors import BudgetTooSmallError
from afterlog.projections.erased_rows import is_erased
from afterlog.projections.facts.differences import FactChange, fact_changes
from afterlog.projections.projector import Generation
from afterlog.projections.rows import Statement
from afterlog.projections.stores.clickhouse.queries import reprocessing
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.progress import until_flushed
from afterlog.services.governance.audit.receipts import open_request
from afterlog.services.retrieval.context_service import ContextService
from afterlog.services.views.loading import Current, PinnedViews
from afterlog.services.views.reads import Reads
from afterlog.streams.events.receipts import ReadServed, receipt_for
from afterlog.streams.log.port import Position

_EXAMPLES_OF_EACH_CHANGE = 10
_SUBJECTS_TO_RERUN = 500
_VIEWS_KEPT = 8
"""For one subject, with its visitors and the shared memory that its reads include."""


class _RerunViews(PinnedViews):
    """A read of the past asks for its view several times, and a subject has several reads."""

    def __init__(self, reads: Reads, generation: Generation) -> None:
        super().__init__(reads.views, generation)
        self._erasures = reads.runtime.control.erasures
        self._kept: LRUCache[tuple[str, int], Current] = LRUCache(_VIEWS_KEPT)

    async def current(self, subject_hash: str, known_at_us: int | None = None) -> Current:
        key = subject_hash, self._erasure_count(subject_hash)
        if key not in self._kept:
            self._kept[key] = await super().current(subject_hash)
        return self._kept[key]


async def rerun_queries(
    reads: Reads, other: Generation, changed: list[str], ends: list[int]
) -> tuple[int, list[QueryDifference]]:
    """Says how many were run, and which differ. Subjects whose facts changed come first."""
    runtime = reads.runtime
    sides = [_pinned(reads, generation) for generation in (runtime.live, other)]
    run, differing = 0, []
    by_subject = defaultdict(list)
    for row in await reprocessing.reads_to_rerun(other.tables, BuildContext.name, changed):
        by_subject[row.subject_hash].append(row)
    for row in chain.from_iterable(by_subject.values()):
        position = Position(runtime.journal.partition_of(row.subject_hash), row.offset)
        envelope, served = await runtime.journal.read(position)
        if row.offset >= ends[position.partition] or not isinstance(served, ReadServed):
            continue
        request = await open_request(runtime.journal, envelope, served)
        if request.redacted:
            continue
        call = BuildContext.of(
            **request.arguments,
            query=request.query,
            subject=served.subject,
            now=served.now,
            known_at=served.known_at or from_micros(row.recorded_us),
            record=False,
        )
        before, after = [await _lines(side, call, served.tenant) for side in sides]
        run += 1
        if before != after:
            differing.append(
                QueryDifference(
                    receipt=receipt_for(row.subject_hash, row.id),
                    subject=served.subject,
                    query=request.query,
                    removed=[line for line in before if line not in after],
                    added=[line for line in after if line not in before],
                )
            )
    return run, differing


def _pinned(reads: Reads, generation: Generation) -> Any:
    pinned = copy.copy(reads)
    pinned.runtime = reads.runtime.pinned_to(generation.number)
    pinned.views = _RerunViews(reads, generation)
    return ContextService(pinned).context


async def _lines(build_context: Any, call: BuildContext, tenant: str) -> list[str]:
    try:
        text: str = (await build_context(call, Caller(tenant))).text
    except BudgetTooSmallError as error:
        text = f"Error: {error}"
    return text.splitlines()


class Comparison:
    def __init__(self, reads: Reads, other: Generation) -> None:
        self._reads = reads
        self._runtime = reads.runtime
        self._live = reads.runtime.live
        self._other = other

    async def report(self) -> Differences:
        await until_flushed(self._runtime)
        ends = await self._other.tables.checkpoints.offsets(self._runtime.stores.events.partitions)
        counts: Counter[str] = Counter()
        attributes: Counter[str] = Counter()
        subjects: list[str] = []
        examples = []
        async for changes in self._changes_by_subject(ends):
            counts["subjects"] += 1
            if len(subjects) < _SUBJECTS_TO_RERUN:
                subjects.append(changes[0].statement.subject_hash)
            for change in changes:
                counts[change.change] += 1
                attributes[change.statement.attribute] += 1
                if counts[change.change] <= _EXAMPLES_OF_EACH_CHANGE:
                    examples.append(await self._example(change))
        run, differing = await rerun_queries(self._reads, self._other, subjects, ends)
        return Differences(
            base=self._live.number,
            generation=self._other.number,
            **{name: counts[name] for name in ("subjects", "added", "changed", "removed")},
            by_attribute=dict(attributes.most_common()),
            examples=examples,
            queries_run=run,
            queries_differing=len(differing),
            query_examples=differing[:_EXAMPLES_OF_EACH_CHANGE],
        )

    async def _changes_by_subject(self, ends: list[int]) -> AsyncIterator[list[FactChange]]:
        now, after = self._runtime.clock.micros(), ""
        while subjects := await self._subjects_with_facts(after):
            old = await self._statements(self._live, subjects, ends)
            new = await self._statements(self._other, subjects, ends)
            for subject_hash in subjects:
                if changes := list(fact_changes(old[subject_hash], new[subject_hash], now)):
                    yield changes
            after = subjects[-1]

    async def _subjects_with_facts(self, after: str) -> list[str]:
        found = await reprocessing.subjects_with_facts(self._live.tables, self._other.tables, after)
        return list(filter(self._other.covers, found))

    async def _statements(
        self, generation: Generation, subjects: list[str], ends: list[int]
    ) -> dict[str, list[Statement]]:
        """Only as far as both generations have come."""
        journal, found = self._runtime.journal, defaultdict(list)
        for row in await generation.tables.select(Statement, subjects, max(ends)):
            within = row.offset < ends[journal.partition_of(row.subject_hash)]
            if within and not is_erased(row, journal.erasures):
                found[row.subject_hash].append(row)
        return found

    async def _example(self, change: FactChange) -> FactDifference:
        statement = change.statement
        view = (await self._reads.views.current(statement.subject_hash)).view
        episode = view.episode_by_id.get(statement.message_id)
        return FactDifference(
            change=change.change,
            tenant=statement.tenant,
            subject=statement.subject,
            about=statement.about,
            attribute=statement.attribute,
            before=str(change.before) if change.before else None,
            after=str(change.after) if change.after else None,
            quote=episode.text[max(statement.span_start - 80, 0) : statement.span_end + 80]
            if episode
            else None,
        )
