"""The tables, as numbered migrations, and how a database is brought up to date.

To change a released table, add a step. Every statement can be run twice, so a migration that was
cut short is simply run again. `{g}` stands for a generation's suffix, such as `g1`.
"""

from afterlog.errors import ConfigurationError, NewerFormatError
from afterlog.projections.stores.clickhouse.client import ClickHouse, despite_damage
from afterlog.projections.stores.clickhouse.identifier_index import lookup_index

PARTITION = "reinterpretAsUInt32(reverse(unhex(left(subject_hash, 8)))) % {partitions:UInt32}"

IDS_BEHIND = {
    "episodes": "arrayConcat([id], sources)",
    "facts": "arrayConcat([id, message_id], sources)",
    "notes": "[id]",
    "receipts": "[id]",
    "vectors": "sources",
}
"""For each kind of table that holds a customer's data."""


def is_erased(kind: str, subjects: str) -> str:
    """The rule of projections/erased_rows.py, in SQL.

    `subjects` is an SQL set that the rows' subjects are in, so that few erasures are read.
    """
    mark = "lower(hex(substring(SHA256(concat(subject_hash, item)), 1, 12)))"
    return f"""arrayExists(
        name -> name IN (SELECT value FROM erased WHERE subject_hash IN {subjects}
            GROUP BY value HAVING max(turn) % 2 = 1),
        arrayPushBack(arrayMap(item -> {mark}, {IDS_BEHIND[kind]}), key_id))"""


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
            intent String, sources Array(String), {_BY_OFFSET}, {lookup_index("episodes")}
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
    [
        "ALTER TABLE receipts_{g} ADD COLUMN IF NOT EXISTS asked String",
        "ALTER TABLE into_receipts_{g} ADD COLUMN IF NOT EXISTS asked String",
        f"ALTER TABLE filter_receipts_{{g}} MODIFY QUERY {_unerased('receipts', 'receipts_{g}')}",
    ],
]
GENERATION_TABLES = [
    "records_{g}",
    "quarantine_{g}",
    *(table for kind in _FILTERED for table in _with_filter(f"{kind}_{{g}}")),
]

LEDGER = f"""CREATE TABLE IF NOT EXISTS migrations (store String, scope String, number UInt32)
    ENGINE = ReplacingMergeTree(number) ORDER BY (store, scope) {SETTINGS}"""


def generation_tables(generation: int) -> list[str]:
    return _for_generation(GENERATION_TABLES, generation)


class Schema:
    def __init__(self, clickhouse: ClickHouse, store_id: str) -> None:
        # A shard's ledger also says which one it is, since another order would part the subjects
        # from their rows.
        shards = clickhouse.shards
        self._shards = {
            shard: _ShardSchema(shard, store_id + f" {n}/{len(shards)}" * (len(shards) > 1))
            for n, shard in enumerate(shards, 1)
        }

    async def ensure(self, generation: int) -> None:
        for schema in self._shards.values():
            await schema.ensure(generation)

    async def drop(self, generation: int) -> None:
        for schema in self._shards.values():
            await schema.drop(generation)

    def require_own(self, shard: ClickHouse, owners: set[str]) -> None:
        self._shards[shard].require_own(owners)

    async def tables(self) -> set[str]:
        """Those that any shard has."""
        return {name for names in (await self.tables_by_shard()).values() for name in names}

    async def tables_by_shard(self) -> dict[ClickHouse, set[str]]:
        return {shard: await schema.tables() for shard, schema in self._shards.items()}


class _ShardSchema:
    def __init__(self, clickhouse: ClickHouse, store_id: str) -> None:
        self._clickhouse = clickhouse
        self._store_id = store_id

    async def ensure(self, generation: int) -> None:
        await despite_damage(lambda: self._ensure(generation))

    async def _ensure(self, generation: int) -> None:
        present = await self.tables()
        if "migrations" not in present:
            await self._clickhouse.command(LEDGER)
        applied = await self._applied()
        steps = [_for_generation(step, generation) for step in GENERATION]
        scopes = [
            ("store", STORE, STORE_TABLES),
            (f"g{generation}", steps, generation_tables(generation)),
        ]
        for scope, scripts, _ in scopes:
            if (done := applied.get(scope, 0)) > len(scripts):
                raise NewerFormatError(
                    f"The projections have schema {done}, and this release of Afterlog knows up "
                    f"to {len(scripts)}. Upgrade Afterlog; nothing has been touched."
                )
        if not await self._clickhouse.inspect_parts():
            present = await self.tables()
        for scope, scripts, tables in scopes:
            done = applied.get(scope, 0)
            if not present.issuperset(tables):
                await self._create(scripts, tables, present)
                await self._record(scope, len(scripts))
            elif done < len(scripts):
                await self._migrate(scope, scripts, done)
            else:
                continue
            await self._clickhouse.inspect_parts()  # It gives new tables their settings.

    async def drop(self, generation: int) -> None:
        for table in reversed(generation_tables(generation)):
            await self._clickhouse.command(f"DROP TABLE IF EXISTS {table} SYNC")

    async def tables(self) -> set[str]:
        sql = "SELECT name FROM system.tables WHERE database = currentDatabase()"
        return {name for (name,) in await self._clickhouse.select(sql)}

    async def _applied(self) -> dict[str, int]:
        sql = "SELECT store, scope, max(number) FROM migrations GROUP BY store, scope"
        rows = await self._clickhouse.select(sql)
        self.require_own({store for store, _, _ in rows})
        return {scope: number for _, scope, number in rows}

    def require_own(self, owners: set[str]) -> None:
        for other in owners - {self._store_id}:
            if other.split()[0] == self._store_id.split()[0]:
                raise ConfigurationError(
                    "The projections were built on another number of ClickHouse shards, or in "
                    "another order. Put clickhouse.url and clickhouse.other_shards back. To "
                    "change them, name a new clickhouse.database, which is filled from the log."
                )
            raise ConfigurationError(
                "The projections were built from another store's log. Use an empty ClickHouse "
                "database, or in an embedded store, delete the projections folder."
            )

    async def _migrate(self, scope: str, scripts: list[list[str]], done: int) -> None:
        for number, statements in enumerate(scripts[done:], done + 1):
            for statement in statements:
                await self._clickhouse.command(statement)
            await self._record(scope, number)

    async def _create(self, scripts: list[list[str]], tables: list[str], present: set[str]) -> None:
        """Makes what is missing, through every step.

        When a table is lost, the ledger already counts them all, so it cannot tell of a crash on
        the way. The filters do: they go first and come back last. Until then the tables are not
        all there, so the next start does this again, and no row reaches one that lacks a column.
        """
        filters = {table for table in tables if table.startswith("filter_")}
        if not present.issuperset(set(tables) - filters):
            for table in sorted(filters & present):
                await self._clickhouse.command(f"DROP TABLE IF EXISTS {table} SYNC")
        statements = [statement for step in scripts for statement in step]
        for statement in sorted(statements, key=lambda sql: any(name in sql for name in filters)):
            await self._clickhouse.command(statement)

    async def _record(self, scope: str, number: int) -> None:
        row = {"store": self._store_id, "scope": scope, "number": number}
        await self._clickhouse.insert("migrations", [row])


def _for_generation(templates: list[str], generation: int) -> list[str]:
    return [template.replace("{g}", f"g{generation}") for template in templates]
