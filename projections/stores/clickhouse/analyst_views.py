"""Views for analysts' own SQL. Their names and columns are stable; the tables' are not."""

from afterlog.projections.stores.clickhouse.client import ClickHouse
from afterlog.projections.stores.clickhouse.schema import is_erased


def _time(column: str) -> str:
    return f"fromUnixTimestamp64Micro({column}, 'UTC')"


_WHO = f"""tenant, subject, session, {_time("recorded_us")} AS recorded_at,
    JSONExtractString(actor, 'agent') AS agent,
    JSONExtractString(actor, 'version') AS agent_version"""

_VIEWS = {
    "messages": (
        "episodes",
        f"""{_WHO}, id, {_time("at_us")} AS `at`, role, name, text,
        JSONExtractString(intent, 'name') AS intent_name,
        JSONExtractRaw(body, 'metadata') AS metadata,
        JSONExtractString(body, 'receipt') AS receipt""",
        "kind = 'message'",
    ),
    "business_events": (
        "episodes",
        f"{_WHO}, id, {_time('at_us')} AS `at`, text, body",
        "kind = 'event'",
    ),
    "statements": (
        "facts",
        f"""{_WHO}, id, {_time("at_us")} AS `at`, about, attribute, value, kind, source, state,
        {_time("due_us")} AS due, confidence, importance, rule, rule_version, message_id,
        multiIf(verdict != '', verdict, ends, 'ending', 'assertion') AS act""",
        "1",
    ),
    "reads": (
        "receipts",
        f"{_WHO}, concat('al_r_', subject_hash, '_', id) AS receipt, call, generation, served",
        "1",
    ),
}

# A receipt that took several records has a row for each, and the last bears its id.
# Without that one, the read was never answered.
_JOINED = {
    "reads": """SELECT tenant, subject, subject_hash, session, actor, call, generation,
        argMax(id, seq) AS id, max(recorded_us) AS recorded_us,
        arrayDistinct(arrayFlatten(
            arraySort((ids, place) -> place, groupArray(served), groupArray(seq)))) AS served
        FROM ({rows})
        GROUP BY tenant, subject, subject_hash, session, actor, call, generation, digest
        HAVING min(n) = 0"""
}
_REVISION = 3
"""Raise it when a view's query changes, so that existing stores replace theirs."""


async def point_views_at(clickhouse: ClickHouse, generation: int) -> None:
    """A shard's views hold only its own subjects, so they must not pass for the whole."""
    for shard in clickhouse.shards:
        await _point_views_at(shard, generation, "" if shard is clickhouse else "shard_")


async def _point_views_at(clickhouse: ClickHouse, generation: int, prefix: str) -> None:
    comment = f"Generation {generation}, revision {_REVISION}"
    sql = (
        "SELECT name FROM system.tables WHERE database = currentDatabase() AND comment = {c:String}"
    )
    current = {name for (name,) in await clickhouse.select(sql, c=comment)}
    for view, (kind, columns, condition) in _VIEWS.items():
        if prefix + view not in current:
            erased = is_erased(kind, "(SELECT subject_hash FROM erased)")
            rows = f"{kind}_g{generation} FINAL WHERE {condition} AND NOT {erased}"
            if view in _JOINED:
                rows = f"({_JOINED[view].format(rows=f'SELECT * FROM {rows}')})"
            await clickhouse.command(
                f"""CREATE OR REPLACE VIEW {prefix}{view} AS (SELECT {columns} FROM {rows})
                COMMENT '{comment}'"""
            )
