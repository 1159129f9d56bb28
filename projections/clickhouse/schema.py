"""Brings a database's tables up to date, and back if they were dropped."""

from afterlog.projections.clickhouse import migrations
from afterlog.projections.clickhouse.client import ClickHouse, despite_damage
from afterlog.streams.errors import ConfigurationError, NewerFormatError


def generation_tables(generation: int) -> list[str]:
    return _for_generation(migrations.GENERATION_TABLES, generation)


class Schema:
    def __init__(self, clickhouse: ClickHouse, store_id: str) -> None:
        self._clickhouse = clickhouse
        self._store_id = store_id

    async def ensure(self, generation: int) -> None:
        await despite_damage(lambda: self._ensure(generation))

    async def _ensure(self, generation: int) -> None:
        present = await self.tables()
        if "migrations" not in present:
            await self._clickhouse.command(migrations.LEDGER)
        applied = await self._applied()
        steps = [_for_generation(step, generation) for step in migrations.GENERATION]
        scopes = [
            ("store", migrations.STORE, migrations.STORE_TABLES),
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
            done = applied.get(scope, 0) if present.issuperset(tables) else 0
            await self._migrate(scope, scripts, done)
            if done < len(scripts):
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
        if any(store != self._store_id for store, _, _ in rows):
            raise ConfigurationError(
                "The projections were built from another store's log. Use an empty ClickHouse "
                "database, or in an embedded store, delete the projections folder."
            )
        return {scope: number for _, scope, number in rows}

    async def _migrate(self, scope: str, scripts: list[list[str]], done: int) -> None:
        for number, statements in enumerate(scripts[done:], done + 1):
            for statement in statements:
                await self._clickhouse.command(statement)
            row = {"store": self._store_id, "scope": scope, "number": number}
            await self._clickhouse.insert("migrations", [row])


def _for_generation(templates: list[str], generation: int) -> list[str]:
    return [template.replace("{g}", f"g{generation}") for template in templates]
