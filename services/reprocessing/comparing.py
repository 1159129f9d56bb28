"""Reports how a generation differs from the live one: in its facts, and in what it would serve."""

from collections import Counter, defaultdict
from collections.abc import AsyncIterator

from afterlog.projections.erasing import is_erased
from afterlog.projections.generation import Generation
from afterlog.projections.rows import Statement
from afterlog.services.api.generations import Differences, FactDifference
from afterlog.services.progress import until_flushed
from afterlog.services.reprocessing.fact_changes import FactChange, fact_changes
from afterlog.services.reprocessing.rerunning import rerun_queries
from afterlog.services.retrieval.reads import Reads

_EXAMPLES_OF_EACH_CHANGE = 10
_SUBJECTS_TO_RERUN = 500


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
        rows = await self._runtime.stores.clickhouse.select(
            f"""SELECT DISTINCT subject_hash FROM (
                SELECT subject_hash FROM facts_g{self._live.number}
                UNION ALL SELECT subject_hash FROM facts_g{self._other.number}
            ) WHERE subject_hash > {{after:String}} ORDER BY subject_hash LIMIT 500""",
            after=after,
        )
        return [subject_hash for (subject_hash,) in rows if self._other.covers(subject_hash)]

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
