"""The `verify` calls. Three things vouch for the log: records' tags, receipts, and signed heads."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import orjson

from afterlog.api.audit import Problem, Verdict, Verify, VerifySubject
from afterlog.api.times import parse_time, to_micros
from afterlog.errors import InvalidInputError
from afterlog.projections.batches import Batch, BatchFolder
from afterlog.projections.erased_rows import is_erased
from afterlog.projections.rows import Episode, RecordRow, Statement
from afterlog.projections.stores.clickhouse.checkpoints import Checkpoint
from afterlog.projections.stores.clickhouse.queries import audit
from afterlog.projections.stores.clickhouse.tables import TABLE_OF
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.progress import until_flushed
from afterlog.services.core.runtime import Runtime
from afterlog.services.governance.audit.signed_heads import (
    HEAD_TYPE,
    Heads,
    HeadWalk,
    Tally,
    tallies_of,
)
from afterlog.services.views.link_groups import LinkGroups
from afterlog.streams.control.history import History
from afterlog.streams.crypto.ciphers import is_signed
from afterlog.streams.events.governance import Erased
from afterlog.streams.events.receipts import ReadServed
from afterlog.streams.log.port import Position, Stored, scan

Finding = tuple[int, str, str]
"""An offset, a subject's hash if there is one, and what is wrong there."""

_MOST_PROBLEMS = 20
_ALTERED = "the record was altered, and is ignored"
_WINDOW = 100_000
"""Offsets. Rows are ordered by subject, so each window costs a scan."""


class Refold:
    """For one partition, from its start. Each batch builds on rows that earlier ones checked."""

    def __init__(self, runtime: Runtime, partition: int, checkpoint: Checkpoint) -> None:
        self._runtime = runtime
        self._live = runtime.live
        self._partition = partition
        self._checkpoint = checkpoint
        self._folder = BatchFolder(runtime.journal, self._live.fold, self._live.tables, partition)
        self._same_rules = same_rules(runtime)
        self._histories: dict[str, History] = {}

    async def check(
        self, records: Sequence[Stored], subjects: Collection[str], start: int, end: int
    ) -> list[Finding]:
        """`records` are all that the log has for these subjects from `start` up to `end`."""
        flushed = self._checkpoint._replace(offset=start)
        # What failed to fold at the time may fold now, but the tables are right without it.
        set_aside = await self._live.tables.quarantine.ever_between(self._partition, start, end)
        batch = await self._folder.fold(records, flushed, set_aside)
        await self._runtime.control.refresh()
        stored = await audit.every_copy(self._live.tables, subjects, start, end)
        whose = [*subjects, *(entry.record.subject_hash for entry in batch.entries)]
        self._histories = await self._runtime.control.erasures.of(whose)
        findings = [(q.offset, "", q.reason) for q in batch.quarantined if not q.subject_hash]
        findings += self._differences(batch, stored)
        findings += self._erasures_without_a_job(batch)
        findings += await self._receipts_against_chains(batch)
        return sorted(findings, key=lambda finding: finding[0])

    def _erasures_without_a_job(self, batch: Batch) -> Iterator[Finding]:
        for offset, event in batch.events.items():
            if (
                isinstance(event, Erased)
                and event.id not in self._histories[event.subject_hash].jobs
            ):
                yield (
                    offset,
                    "",
                    "this erasure is missing from the log of erasures, and so not in force",
                )

    def _differences(self, batch: Batch, stored: list[Any]) -> Iterator[Finding]:
        folded = [
            row
            for entry in batch.entries
            for row in (
                entry.record,
                *entry.episodes,
                *entry.statements,
                *entry.notes,
                *entry.receipts,
            )
        ]
        expected, found = self._by_place(folded), self._by_place(stored)
        for place in sorted(expected.keys() | found.keys()):
            offset, is_data, table, subject_hash = place
            if expected[place] == found[place]:
                continue
            if is_data:
                reason = f"the {table} table does not hold what the record says"
            elif not expected[place]:
                reason = "the projections hold a record that is no longer here in the log"
            else:
                reason = "the record is not the one that its subject's chain holds at this place"
            yield offset, subject_hash, reason

    def _by_place(self, rows: list[Any]) -> dict[tuple[int, bool, str, str], set[bytes]]:
        places = defaultdict(set)
        for row in rows:
            if (comparable := self._comparable(row)) is not None:
                place = (
                    row.offset,
                    type(row) is not RecordRow,
                    TABLE_OF[type(row)],
                    row.subject_hash,
                )
                places[place].add(orjson.dumps(comparable))
        return places

    def _comparable(self, row: Any) -> object:
        if isinstance(row, RecordRow):
            return replace(row, dialogue="")  # It cannot be made again once its key is gone.
        if is_erased(row, self._histories[row.subject_hash]):
            return None
        reads_alike = self._same_rules and not self._overlaps_an_erasure(row)
        if isinstance(row, Statement):
            return replace(row, confidence=float(row.confidence)) if reads_alike else None
        if isinstance(row, Episode) and not reads_alike:
            return replace(row, entities="", intent="")
        return row

    def _overlaps_an_erasure(self, row: Any) -> bool:
        """It may have been read beside turns whose keys are gone, which cannot be done again."""
        jobs = self._histories[row.subject_hash].jobs.values()
        for job in (job for job in jobs if job.request.erased.destroys):
            seen, until = job.seen_in(self._live.number), job.keys_destroyed_at
            is_early = until is None or row.recorded_us <= to_micros(until)
            if seen is not None and row.seq > seen and is_early:
                return True
        return False

    async def _receipts_against_chains(self, batch: Batch) -> list[Finding]:
        """A receipt holds the head that its read saw, so it vouches for the records before it."""
        claims = {
            entry.record.offset: (entry.record.subject_hash, event.head_chain)
            for entry in batch.entries
            if isinstance(event := batch.events.get(entry.record.offset), ReadServed)
            and event.head_seq
        }
        held = {entry.record.chain for entry in batch.entries}
        subjects = list({subject_hash for subject_hash, _ in claims.values()})
        earlier = {chain for _, chain in claims.values()} - held
        held |= await audit.chains_held(self._live.tables, subjects, earlier)
        reason = "this receipt saw a chain that the records before it no longer give"
        return [(at, whose, reason) for at, (whose, chain) in claims.items() if chain not in held]


def same_rules(runtime: Runtime) -> bool:
    """Whether this release reads messages as the one that built the live generation did."""
    built_under = runtime.control.state.live.rules.get("version")
    return bool(runtime.settings.generation_rules().get("version") == built_under)


@dataclass(slots=True)
class _Findings:
    records: int = 0
    exact: list[Problem] = field(default_factory=list)
    by_heads: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _subjects: set[str] = field(default_factory=set)

    def add(self, partition: int, findings: list[Finding]) -> None:
        """Only a subject's first, since its chain is wrong from there on."""
        for offset, subject_hash, reason in findings:
            position = str(Position(partition, offset))
            if subject_hash in self._subjects or len(self.exact) >= _MOST_PROBLEMS:
                continue
            if position not in (problem.position for problem in self.exact):
                self.exact.append(Problem(position=position, reason=reason))
            if subject_hash:
                self._subjects.add(subject_hash)


class Verifier:
    def __init__(self, runtime: Runtime, heads: Heads, link_groups: LinkGroups) -> None:
        self._runtime = runtime
        self._heads = heads
        self._link_groups = link_groups

    async def verify(self, call: Verify, caller: Caller) -> Verdict:
        runtime, findings = self._runtime, _Findings()
        await runtime.control.refresh()
        kept = [head for head in call.heads if self._applies(head, findings)]
        heads = [*(logged.head for logged in self._heads.logged), *kept]
        await until_flushed(runtime)
        for partition in range(runtime.stores.events.partitions):
            await self._partition(partition, heads, findings)
        await self._control_log(heads, findings)
        return self._verdict(findings, len(heads))

    async def verify_subject(self, call: VerifySubject, caller: Caller) -> Verdict:
        runtime, findings = self._runtime, _Findings()
        subject_hash = runtime.journal.secret.subject_hash(caller.tenant, call.whose)
        await until_flushed(runtime)
        await self._subject(subject_hash, findings)
        # Links are read from the projections, which have to be sound for that.
        link_group = None if findings.exact else await self._link_groups.of(subject_hash)
        for visitor in link_group.visitors if link_group else ():
            await self._subject(visitor.subject_hash, findings)
        return self._verdict(findings, heads=0)

    async def _subject(self, subject_hash: str, findings: _Findings) -> None:
        runtime = self._runtime
        partition = runtime.journal.partition_of(subject_hash)
        checkpoint = await runtime.live.tables.checkpoints.read(partition)
        _, records = await subject_records(runtime, subject_hash, checkpoint.offset)
        refold = Refold(runtime, partition, checkpoint)
        findings.add(partition, await refold.check(records, [subject_hash], 0, checkpoint.offset))
        findings.records += len(records)

    async def _partition(
        self, partition: int, heads: list[dict[str, Any]], findings: _Findings
    ) -> None:
        checkpoint = await self._runtime.live.tables.checkpoints.read(partition)
        refold = Refold(self._runtime, partition, checkpoint)
        walk = HeadWalk(str(partition), [(tallies_of(h)[partition], h["at"]) for h in heads])
        for start in range(0, checkpoint.offset, _WINDOW):
            end = min(start + _WINDOW, checkpoint.offset)
            tables, partitions = self._runtime.live.tables, self._runtime.stores.events.partitions
            listed = await audit.subjects_by_offset(tables, partition, partitions, start, end)
            async for records in scan(self._runtime.stores.events, partition, start, end):
                walk.take(records)
                reached = records[-1].offset + 1
                subjects = {s for offset in range(start, reached) for s in listed.pop(offset, ())}
                subjects |= {record.key.hex() for record in records if len(record.key) == 16}
                findings.add(partition, await refold.check(records, subjects, start, reached))
                findings.records += len(records)
                start = reached
            rest = {subject_hash for subjects in listed.values() for subject_hash in subjects}
            findings.add(partition, await refold.check([], rest, start, end))
        findings.by_heads += walk.problems()

    async def _control_log(self, heads: list[dict[str, Any]], findings: _Findings) -> None:
        """A restore writes it anew, so only later heads describe it."""
        log, restored_at = self._runtime.stores.control, self._heads.restored_at
        later = [h for h in heads if not restored_at or parse_time(h["at"]) > restored_at]
        if len(later) < len(heads):
            findings.notes.append(
                f"The control log was written anew by a restore at {restored_at}."
            )
        walk = HeadWalk("control", [(Tally(**head["control"]), head["at"]) for head in later])
        async for records in scan(log, 0, 0, await log.end(0)):
            walk.take(records)
        findings.by_heads += walk.problems()
        await self._erasure_log([head for head in later if "erasures" in head], findings)
        findings.exact += [
            Problem(position=f"control:{offset}", reason=_ALTERED)
            for offset in self._runtime.control.ignored
        ]

    async def _erasure_log(self, heads: list[dict[str, Any]], findings: _Findings) -> None:
        erasures = self._runtime.control.erasures
        for partition, end in enumerate(await erasures.log.ends()):
            name = f"erasures:{partition}"
            walk = HeadWalk(name, [(Tally(**h["erasures"][partition]), h["at"]) for h in heads])
            async for records in scan(erasures.log, partition, 0, end):
                walk.take(records)
                findings.exact += [
                    Problem(position=f"{name}:{each.offset}", reason=_ALTERED)
                    for each in records
                    if not erasures.is_ours(each)
                ]
            findings.by_heads += walk.problems()

    def _applies(self, head: dict[str, Any], findings: _Findings) -> bool:
        if head.get("type") != HEAD_TYPE or not is_signed(head, str(head.get("public_key"))):
            raise InvalidInputError("a head must be as `afterlog audit head` gave it, unaltered")
        reason = None
        if head["public_key"] != self._runtime.signer.public_key:
            reason = "was signed for another log: this one has been replaced as a whole"
        elif len(head["partitions"]) != self._runtime.stores.events.partitions:
            reason = "cannot be checked, since the log has been moved to another partition count"
        if reason:
            problem = Problem(position=None, reason=f"the head of {head['at']} {reason}")
            findings.by_heads.append(problem)
        return reason is None

    def _verdict(self, findings: _Findings, heads: int) -> Verdict:
        problems = [*findings.exact, *findings.by_heads]
        skipped = "Facts were not compared: this release's rules differ from the live generation's."
        return Verdict(
            ok=not problems,
            records=findings.records,
            heads=heads,
            first_bad=next((problem.position for problem in problems if problem.position), None),
            problems=problems,
            public_key=self._runtime.signer.public_key,
            notes=findings.notes if same_rules(self._runtime) else [*findings.notes, skipped],
        )


async def subject_records(
    runtime: Runtime, subject_hash: str, before: int
) -> tuple[list[RecordRow], list[Stored]]:
    """A subject's chain, and what the log holds for that subject at its offsets."""
    rows = await runtime.live.tables.select(RecordRow, [subject_hash], before)
    log, partition = runtime.stores.events, runtime.journal.partition_of(subject_hash)
    records = [
        stored
        for row in rows
        for stored in await log.read(partition, row.offset, 1)
        if (stored.offset, stored.key.hex()) == (row.offset, subject_hash)
    ]
    return rows, records
