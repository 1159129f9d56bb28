"""The tables, as numbered migrations. To change a released table, add a step.

Add a new column to the table's CREATE as well. A lost table is made again when the ledger already
counts every step, so nothing would add the column if that were cut short.

Every statement can be run twice, so a migration that was cut short is simply run again. `{g}`
stands for a generation's suffix, such as `g1`.
"""

from afterlog.projections.clickhouse.erased import is_erased
from afterlog.projections.clickhouse.lookup import lookup_index

# Rows are small and read by subject, so a fine index pays. Inserts are not synced by default,
# and a checkpoint must not outlive the rows before it. Old parts may hold erased text.
SETTINGS = """SETTINGS index_granularity = 256, fsync_after_insert = 1, fsync_part_directory = 1,
    old_parts_lifetime = 0, cleanup_delay_period = 1, max_cleanup_delay_period = 1,
    cleanup_delay_period_random_add = 0"""

_ORIGIN = """subject_hash String, seq UInt64, `offset` UInt64, recorded_us Int64, key_id String,
    tenant LowCardinality(String), subject String, session String, actor String, n UInt32"""

_BY_TIME = "INDEX by_time recorded_us TYPE minmax GRANULARITY 1"
_BY_OFFSET = "INDEX by_offset `offset` TYPE minmax GRANULARITY 1"


def _filtered(kind: str, table: str) -> list[str]:
    """Rows go in through `into_…`, so that not even a stale worker can bring erased ones back."""
    return [
        f"CREATE TABLE IF NOT EXISTS into_{table} AS {table} ENGINE = Null",
        f"""CREATE MATERIALIZED VIEW IF NOT EXISTS filter_{table} TO {table} AS
        {_unerased(kind, table)}""",
    ]


def _unerased(kind: str, table: str) -> str:
    erased = is_erased(kind, f"(SELECT subject_hash FROM into_{table})")
    return f"SELECT * FROM into_{table} WHERE NOT {erased}"


def _with_filter(table: str) -> list[str]:
    return [table, f"into_{table}", f"filter_{table}"]


_FILTERED = ("episodes", "facts", "notes", "receipts")

STORE: list[list[str]] = [
    [
        f"""CREATE TABLE IF NOT EXISTS checkpoints (
            `projection` String, `partition` UInt32, incarnation String, `offset` UInt64
        ) ENGINE = ReplacingMergeTree(`offset`) ORDER BY (`projection`, `partition`, incarnation)
        {SETTINGS}""",
        f"""CREATE TABLE IF NOT EXISTS vectors (
            subject_hash String, model LowCardinality(String), source String, digest String,
            key_id String, sources Array(String), vectors String CODEC(NONE)
        ) ENGINE = ReplacingMergeTree ORDER BY (subject_hash, model, source, digest)
        {SETTINGS}""",
        f"""CREATE TABLE IF NOT EXISTS erased (subject_hash String, value String, turn UInt32)
        ENGINE = ReplacingMergeTree(turn) ORDER BY (subject_hash, value) {SETTINGS}""",
        *_filtered("vectors", "vectors"),
    ],
]
VECTOR_TABLES = _with_filter("vectors")
STORE_TABLES = ["checkpoints", "erased", *VECTOR_TABLES]

GENERATION: list[list[str]] = [
    [
        f"""CREATE TABLE IF NOT EXISTS records_{{g}} (
            subject_hash String, seq UInt64, `offset` UInt64, id String,
            type LowCardinality(String), recorded_us Int64, chain String, key_id String,
            session_hash String, id_hashes Array(String), dialogue String, erasure String,
            {_BY_TIME}
        ) ENGINE = ReplacingMergeTree ORDER BY (subject_hash, seq) {SETTINGS}""",
        f"""CREATE TABLE IF NOT EXISTS episodes_{{g}} (
            {_ORIGIN}, id String, kind LowCardinality(String), role LowCardinality(String),
            name String, text String, at_us Int64, utc_offset Int32, body String, entities String,
            intent String, sources Array(String), reading String,
            {_BY_OFFSET}, {lookup_index("episodes")}
        ) ENGINE = ReplacingMergeTree ORDER BY (subject_hash, seq, n) {SETTINGS}""",
        f"""CREATE TABLE IF NOT EXISTS facts_{{g}} (
            {_ORIGIN}, id String, about String, attribute String, value String, at_us Int64,
            utc_offset Int32, valid_from_us Int64, valid_to_us Nullable(Int64),
            ttl_us Int64, value_json String, kind LowCardinality(String),
            source LowCardinality(String), rule LowCardinality(String),
            rule_version LowCardinality(String), many Bool, opposes Array(String),
            confidence Float64, importance UInt8, correction Bool, ends Bool, held Bool,
            implied Bool, state LowCardinality(String), due_us Nullable(Int64), details String,
            reference String, verdict LowCardinality(String), covers String,
            expected_version Nullable(UInt64),
            message_id String, span_start UInt32, span_end UInt32,
            sources Array(String), {_BY_OFFSET}, {lookup_index("facts")}
        ) ENGINE = ReplacingMergeTree ORDER BY (subject_hash, seq, n) {SETTINGS}""",
        f"""CREATE TABLE IF NOT EXISTS notes_{{g}} (
            {_ORIGIN}, id String, type LowCardinality(String), version UInt16, at_us Int64,
            body String, {_BY_TIME}
        ) ENGINE = ReplacingMergeTree ORDER BY (subject_hash, seq, n) {SETTINGS}""",
        f"""CREATE TABLE IF NOT EXISTS receipts_{{g}} (
            {_ORIGIN}, id String, call LowCardinality(String), generation UInt32, digest String,
            served Array(String), included Array(String),
            INDEX by_included included TYPE bloom_filter GRANULARITY 4, {_BY_TIME}
        ) ENGINE = ReplacingMergeTree ORDER BY (subject_hash, seq, n) {SETTINGS}""",
        f"""CREATE TABLE IF NOT EXISTS quarantine_{{g}} (
            `partition` UInt32, `offset` UInt64, subject_hash String, reason String
        ) ENGINE = ReplacingMergeTree ORDER BY (`partition`, `offset`) {SETTINGS}""",
        *(sql for kind in _FILTERED for sql in _filtered(kind, f"{kind}_{{g}}")),
    ],
    [
        "ALTER TABLE episodes_{g} ADD COLUMN IF NOT EXISTS reading String",
        "ALTER TABLE into_episodes_{g} ADD COLUMN IF NOT EXISTS reading String",
        f"ALTER TABLE filter_episodes_{{g}} MODIFY QUERY {_unerased('episodes', 'episodes_{g}')}",
    ],
]
GENERATION_TABLES = [
    "records_{g}",
    "quarantine_{g}",
    *(table for kind in _FILTERED for table in _with_filter(f"{kind}_{{g}}")),
]

LEDGER = f"""CREATE TABLE IF NOT EXISTS migrations (store String, scope String, number UInt32)
    ENGINE = ReplacingMergeTree(number) ORDER BY (store, scope) {SETTINGS}"""
