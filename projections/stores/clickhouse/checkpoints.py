"""How far each projection has come in each partition."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from afterlog.errors import UnavailableError
from afterlog.projections.stores.clickhouse.client import ClickHouse
from afterlog.streams.concurrency import Batcher

_READ = """
    WITH (
        SELECT toString(sum(cityHash64(uuid))) FROM system.tables
        WHERE database = currentDatabase() AND name IN {tables:Array(String)}
    ) AS current
    SELECT current, maxMap([`partition`], [`offset`]) FROM checkpoints
    WHERE `projection` = {projection:String} AND incarnation = current
"""


class LostDataError(UnavailableError):
    """A store no longer holds what it once confirmed, and has to be refilled from the log."""


class Checkpoint(NamedTuple):
    incarnation: str
    """Made from the tables' UUIDs, so dropping any of them voids the checkpoint."""
    offset: int
    """Every record before it is in the tables."""

    def require(self, earlier: "Checkpoint") -> None:
        if self.incarnation != earlier.incarnation or self.offset < earlier.offset:
            raise LostDataError("ClickHouse has lost data, and is being refilled from the log.")


class Checkpoints:
    """Partitions that are read or advanced at once share the query, or the insert.

    A partition's checkpoint is on the shard that has its rows, and names that shard's tables.
    """

    def __init__(self, clickhouse: ClickHouse, projection: str, tables: list[str]) -> None:
        self._clickhouse = clickhouse
        self._projection = projection
        self._tables = tables
        self._seen: dict[int, Checkpoint] = {}
        self._reads: dict[ClickHouse, Batcher[None, tuple[str, dict[int, int]]]] = {
            shard: Batcher(partial(self._read, shard)) for shard in clickhouse.shards
        }
        self._inserts: dict[ClickHouse, Batcher[object, None]] = {
            shard: Batcher(partial(shard.insert, "checkpoints")) for shard in clickhouse.shards
        }

    async def read(self, partition: int) -> Checkpoint:
        return (await self.read_all([partition]))[partition]

    async def read_all(self, partitions: Iterable[int]) -> dict[int, Checkpoint]:
        shards = {number: self._clickhouse.shard_of_partition(number) for number in partitions}
        read = {
            shard: await self._reads[shard].submit(None) for shard in dict.fromkeys(shards.values())
        }
        found = {}
        for number, shard in shards.items():
            incarnation, offsets = read[shard]
            found[number] = Checkpoint(incarnation, offsets.get(number, 0))
        self._seen |= found
        return found

    async def reaching(self, partition: int, offset: int) -> Checkpoint:
        """One seen earlier will do if it is that far. Read again after relying on it."""
        seen = self._seen.get(partition)
        return seen if seen and 0 < offset <= seen.offset else await self.read(partition)

    async def offsets(self, partitions: int) -> list[int]:
        return [each.offset for each in (await self.read_all(range(partitions))).values()]

    async def is_on_every_shard(self) -> bool:
        """False if one has none, as when it has lost its tables."""
        return all([(await reads.submit(None))[1] for reads in self._reads.values()])

    async def advance(self, partition: int, expected: Checkpoint, offset: int) -> Checkpoint:
        """Call it after writing the rows. It moves on only from where the caller left it."""
        (await self.read(partition)).require(expected)
        advanced = expected._replace(offset=offset)
        row = {"projection": self._projection, "partition": partition, **advanced._asdict()}
        await self._inserts[self._clickhouse.shard_of_partition(partition)].submit(row)
        self._seen[partition] = advanced
        return advanced

    async def _read(self, shard: ClickHouse, _: object) -> tuple[str, dict[int, int]]:
        ((incarnation, (partitions, offsets)),) = await shard.select_progress(
            _READ, tables=self._tables, projection=self._projection
        )
        return incarnation, dict(zip(partitions, offsets, strict=True))
