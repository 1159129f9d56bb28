"""Reports how a generation differs from the live one: in its facts, and in what it would serve."""

import copy
import math
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from itertools import chain, islice

from cachetools import LRUCache

from afterlog.api.generations import Differences, FactDifference, QueryDifference
from afterlog.api.recall import BuildContext
from afterlog.api.times import from_micros
from afterlog.errors import BudgetTooSmallError
from afterlog.projections.erased_rows import rows_without, unerased, visible
from afterlog.projections.facts.differences import FactChange, fact_changes
from afterlog.projections.projector import Generation
from afterlog.projections.rows import ReceiptRow, Rows, Statement
from afterlog.projections.stores.clickhouse.queries import reprocessing
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.progress import until_flushed
from afterlog.services.governance.audit.receipts import open_request
from afterlog.services.retrieval.context_service import ContextService
from afterlog.services.views.cache import Current, PinnedViews
from afterlog.services.views.reads import Reads
from afterlog.services.views.view import View
from afterlog.streams.control.history import History
from afterlog.streams.events.receipts import ReadServed, receipt_for
from afterlog.streams.log.port import Position

_EXAMPLES_OF_EACH_CHANGE = 10
_SUBJECTS_TO_RERUN = 500
_SUBJECTS_LOADED = 25
_VIEWS_KEPT = 8
"""For one subject, with its visitors and the shared memory that its reads include."""


class _Reruns(PinnedViews):
    """Builds contexts from one generation, for subjects whose rows it has read together.

    Each subject's own queries would take far longer than its contexts do.
    """

    def __init__(self, reads: Reads, generation: Generation) -> None:
        super().__init__(reads.views, generation)
        pinned = copy.copy(reads)
        pinned.runtime = self._runtime = reads.runtime.pinned_to(generation.number)
        pinned.views = self
        self._contexts = ContextService(pinned)
        self._erasures = reads.runtime.control.erasures
        self._rows: dict[str, Rows] = {}
        self._vectors: dict[str, str] = {}
        self._kept: LRUCache[tuple[str, int, int | None], Current] = LRUCache(_VIEWS_KEPT)

    async def load(self, subjects: list[str]) -> None:
        tables, partition_of = self._generation.tables, self._runtime.journal.partition_of
        before = await tables.checkpoints.read_all(set(map(partition_of, subjects)))
        rows = await tables.rows(subjects, max(each.offset for each in before.values()))
        for partition, checkpoint in (await tables.checkpoints.read_all(before)).items():
            checkpoint.require(before[partition])

        def own(subject_hash: str) -> Rows:
            end = before[partition_of(subject_hash)].offset
            return rows_without(rows, lambda r: r.subject_hash != subject_hash or r.offset >= end)

        await self._erasures.of(subjects)  # With one query, for `current` to find.
        self._rows = {subject_hash: own(subject_hash) for subject_hash in subjects}
        if embedder := await self._runtime.vectorizer.embedder():
            self._vectors = await reprocessing.stored_vectors(tables, embedder.name, subjects)

    async def lines(self, call: BuildContext, tenant: str) -> list[str]:
        try:
            text = (await self._contexts.context(call, Caller(tenant))).text
        except BudgetTooSmallError as error:
            text = f"Error: {error}"
        return text.splitlines()

    async def current(self, subject_hash: str, known_at_us: int | None = None) -> Current:
        """A read asks for a view several times, and many reads include the same shared memory."""
        rows = self._rows.get(subject_hash)
        history = await self._erasures.history(subject_hash)
        key = subject_hash, len(history.requests), known_at_us if rows else None
        if key not in self._kept:
            self._kept[key] = (
                Current(self._view(history, rows, known_at_us), self._generation)
                if rows
                else await super().current(subject_hash)
            )
        return self._kept[key]

    def _view(self, history: History, rows: Rows, known_at_us: int | None) -> View:
        """It is as it was then already, so the read takes it as it is, with its vectors."""
        view, moment = View(history.subject_hash), math.inf if known_at_us is None else known_at_us
        view.add(
            visible(
                rows_without(rows, lambda row: row.recorded_us > moment),
                {view.subject_hash: history},
            )
        )
        view.catalogue.set_stored_vectors(self._vectors)
        return view


async def _to_rerun(
    other: Generation, changed: list[str], sides: list[_Reruns]
) -> AsyncIterator[ReceiptRow]:
    """Each comes once its subject has been loaded."""
    by_subject = defaultdict(list)
    for row in await reprocessing.reads_to_rerun(other.tables, BuildContext.name, changed):
        by_subject[row.subject_hash].append(row)
    rest = iter(by_subject)
    while subjects := list(islice(rest, _SUBJECTS_LOADED)):
        for side in sides:
            await side.load(subjects)
        for row in chain.from_iterable(map(by_subject.__getitem__, subjects)):
            yield row


async def rerun_queries(
    reads: Reads, other: Generation, changed: list[str], ends: list[int]
) -> tuple[int, list[QueryDifference]]:
    """Says how many were run, and which differ. Subjects whose facts changed come first."""
    runtime = reads.runtime
    sides = [_Reruns(reads, generation) for generation in (runtime.live, other)]
    run, differing = 0, []
    async for row in _to_rerun(other, changed, sides):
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
        before, after = [await side.lines(call, served.tenant) for side in sides]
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
        rows = await generation.tables.select(Statement, subjects, max(ends))
        for row in await unerased(rows, journal.erasures):
            if row.offset < ends[journal.partition_of(row.subject_hash)]:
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
