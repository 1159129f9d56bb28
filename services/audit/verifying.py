"""The `verify` calls. Three things vouch for the log: records' tags, receipts, and signed heads."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from afterlog.projections.clickhouse.partitions import PARTITION
from afterlog.projections.clickhouse.tables import TABLE_OF
from afterlog.projections.rows import RecordRow
from afterlog.services.api.audit import Problem, Verdict, Verify, VerifySubject
from afterlog.services.audit.heads import HEAD_TYPE, Heads, HeadWalk, Tally, tallies_of
from afterlog.services.audit.refolding import Finding, Refold, same_rules
from afterlog.services.caller import Caller
from afterlog.services.links.family import Families
from afterlog.services.progress import until_flushed
from afterlog.services.runtime import Runtime
from afterlog.streams.errors import InvalidInputError
from afterlog.streams.log import Position, Stored, scan
from afterlog.streams.signing import is_signed
from afterlog.streams.times import parse_time

_MOST_PROBLEMS = 20
_WINDOW = 100_000
"""Offsets. Rows are ordered by subject, so each window costs a scan."""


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
    def __init__(self, runtime: Runtime, heads: Heads, families: Families) -> None:
        self._runtime = runtime
        self._heads = heads
        self._families = families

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
        family = None if findings.exact else await self._families.of(subject_hash)
        for visitor in family.visitors if family else ():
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
            listed = await self._subjects_by_offset(partition, start, end)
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
        findings.exact += [
            Problem(position=f"control:{offset}", reason="the record was altered, and is ignored")
            for offset in self._runtime.control.ignored
        ]

    async def _subjects_by_offset(
        self, partition: int, start: int, end: int
    ) -> dict[int, set[str]]:
        """So that rows are found even for a subject that the log no longer mentions."""
        tables = self._runtime.live.tables
        union = " UNION ALL ".join(
            f"SELECT `offset`, subject_hash FROM {tables.table_of(row)}" for row in TABLE_OF
        )
        rows = await self._runtime.stores.clickhouse.select(
            f"""SELECT DISTINCT `offset`, subject_hash FROM ({union})
            WHERE `offset` >= {{start:UInt64}} AND `offset` < {{end:UInt64}}
            AND {PARTITION} = {{partition:UInt32}}""",
            start=start,
            end=end,
            partition=partition,
            partitions=self._runtime.stores.events.partitions,
        )
        listed = defaultdict(set)
        for offset, subject_hash in rows:
            listed[offset].add(subject_hash)
        return listed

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
