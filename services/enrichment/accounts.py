"""Counts of the enricher's work, as `status` shows them."""

from collections.abc import Sequence

from afterlog.projections.rows import NoteRow
from afterlog.services.api.feedback import Enrichment
from afterlog.services.runtime import Runtime
from afterlog.streams.events.enrichment import EnrichmentRan

_SUMMED = ("calls", "prompt_tokens", "completion_tokens", "kept", "dropped")


def account_of(runs: Sequence[EnrichmentRan]) -> Enrichment:
    problems = [run.problem for run in runs if run.problem]
    return Enrichment(
        jobs=len(runs) - len(problems),
        failures=len(problems),
        paused=bool(runs) and runs[-1].outcome == "unavailable",
        last_problem=problems[-1] if problems else None,
        **{name: sum(getattr(run, name) for run in runs) for name in _SUMMED},
    )


async def enrichment_counts(runtime: Runtime, tenant: str) -> Enrichment:
    sums = ", ".join(f"sum(JSONExtractUInt(body, '{name}'))" for name in _SUMMED)
    ((jobs, failures, problem, outcome, *totals),) = await runtime.stores.clickhouse.select(
        f"""WITH JSONExtractString(body, 'problem') AS problem
        SELECT countIf(problem = ''), countIf(problem != ''),
            argMaxIf(problem, recorded_us, problem != ''),
            argMax(JSONExtractString(body, 'outcome'), recorded_us), {sums}
        FROM {runtime.live.tables.table_of(NoteRow)} FINAL
        WHERE tenant = {{tenant:String}} AND type = {{type:String}}""",
        tenant=tenant,
        type=EnrichmentRan.type,
    )
    summed = dict(zip(_SUMMED, totals, strict=True))
    paused = outcome == "unavailable"
    return Enrichment(
        jobs=jobs, failures=failures, last_problem=problem or None, paused=paused, **summed
    )


def enrichment_warning(account: Enrichment) -> str | None:
    if not account.paused:
        return None
    return (
        f"The enricher is paused by a fault of its endpoint: {account.last_problem}. Check "
        "llm.url, llm.model, llm.options, the key and its balance. No work is lost meanwhile."
    )
