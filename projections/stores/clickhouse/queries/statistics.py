"""A tenant's counts and sums, for `status` and `health`."""

from collections.abc import Sequence

from afterlog.api.feedback import Enrichment, FeedbackCounts
from afterlog.projections.rows import Episode, NoteRow, ReceiptRow, RecordRow, Statement
from afterlog.projections.stores.clickhouse.schema import PARTITION
from afterlog.projections.stores.clickhouse.tables import Tables
from afterlog.streams.events.enrichment import EnrichmentRan
from afterlog.streams.events.facts import FeedbackGiven, RecalledNothing

ENRICHMENT_SUMS = ("calls", "prompt_tokens", "completion_tokens", "kept", "dropped")


async def counts(tables: Tables, tenant: str) -> dict[str, int]:
    """Its subjects, messages and statements."""
    episodes, facts = tables.table_of(Episode), tables.table_of(Statement)
    mine = "FINAL WHERE tenant = {tenant:String}"
    ((subjects, messages, statements),) = await tables.clickhouse.select(
        f"""SELECT
            (SELECT uniqExact(subject_hash) FROM (
                SELECT subject_hash FROM {episodes} {mine}
                UNION ALL SELECT subject_hash FROM {facts} {mine})),
            (SELECT count() FROM {episodes} {mine} AND kind = 'message'),
            (SELECT count() FROM {facts} {mine})""",
        tenant=tenant,
    )
    return {"subjects": subjects, "messages": messages, "statements": statements}


async def records_before(tables: Tables, tenant: str, offsets: list[int]) -> int:
    """`offsets` has one for each partition."""
    table_of = tables.table_of
    subjects = " UNION ALL ".join(
        f"SELECT DISTINCT subject_hash FROM {table_of(row)} WHERE tenant = {{tenant:String}}"
        for row in (Episode, Statement, NoteRow, ReceiptRow)
    )
    ((records,),) = await tables.clickhouse.select(
        f"""SELECT count() FROM {table_of(RecordRow)} FINAL WHERE subject_hash IN ({subjects})
        AND `offset` < arrayElement({{offsets:Array(UInt64)}}, {PARTITION} + 1)""",
        tenant=tenant,
        offsets=offsets,
        partitions=len(offsets),
    )
    return int(records)


async def feedback(tables: Tables, tenant: str) -> FeedbackCounts:
    (found,) = await tables.clickhouse.select(
        f"""WITH JSONExtractString(body, 'verdict') AS verdict,
            JSONExtractString(body, 'outcome') AS outcome
        SELECT countIf(verdict = 'helpful'), countIf(verdict = 'wrong'),
            countIf(verdict = 'missed'), countIf(outcome = 'success'),
            countIf(outcome = 'failure'), countIf(type = {{empty:String}})
        FROM {tables.table_of(NoteRow)} FINAL
        WHERE tenant = {{tenant:String}} AND type IN ({{feedback:String}}, {{empty:String}})""",
        tenant=tenant,
        feedback=FeedbackGiven.type,
        empty=RecalledNothing.type,
    )
    return FeedbackCounts(**dict(zip(FeedbackCounts.model_fields, found, strict=True)))


async def enrichment(tables: Tables, tenant: str) -> Enrichment:
    sums = ", ".join(f"sum(JSONExtractUInt(body, '{name}'))" for name in ENRICHMENT_SUMS)
    ((jobs, failures, problem, outcome, *totals),) = await tables.clickhouse.select(
        f"""WITH JSONExtractString(body, 'problem') AS problem
        SELECT countIf(problem = ''), countIf(problem != ''),
            argMaxIf(problem, recorded_us, problem != ''),
            argMax(JSONExtractString(body, 'outcome'), recorded_us), {sums}
        FROM {tables.table_of(NoteRow)} FINAL
        WHERE tenant = {{tenant:String}} AND type = {{type:String}}""",
        tenant=tenant,
        type=EnrichmentRan.type,
    )
    summed = dict(zip(ENRICHMENT_SUMS, totals, strict=True))
    paused = outcome == "unavailable"
    return Enrichment(
        jobs=jobs, failures=failures, last_problem=problem or None, paused=paused, **summed
    )


async def latest_reads(tables: Tables, tenant: str, call: str, limit: int) -> list[ReceiptRow]:
    """A receipt that took several records counts once."""
    return await tables.clickhouse.select_rows(
        ReceiptRow,
        f"""FROM {tables.table_of(ReceiptRow)}
        WHERE tenant = {{tenant:String}} AND call = {{call:String}} AND n = 0
        ORDER BY recorded_us DESC LIMIT 1 BY digest LIMIT {limit:d}""",
        tenant=tenant,
        call=call,
    )


async def history_bytes(tables: Tables, reads: Sequence[ReceiptRow]) -> int:
    """The size of each one's subject's history when it was served, summed."""
    if not reads:
        return 0
    ((total,),) = await tables.clickhouse.select(
        f"""SELECT sum(length(text) * arrayCount(
            (whose, served) -> whose = subject_hash AND served > seq,
            {{subjects:Array(String)}}, {{seqs:Array(UInt64)}}))
        FROM {tables.table_of(Episode)} FINAL
        WHERE subject_hash IN {{subjects:Array(String)}} AND kind = 'message'""",
        subjects=[row.subject_hash for row in reads],
        seqs=[row.seq for row in reads],
    )
    return int(total)
