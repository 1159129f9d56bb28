"""Brings ClickHouse in line with the control log, also where a crash cut a switch short."""

from afterlog.projections.clickhouse.analyst_views import point_views_at
from afterlog.projections.clickhouse.schema import generation_tables
from afterlog.services.runtime import Runtime


async def tidy(runtime: Runtime) -> None:
    present, live = await runtime.schema.tables(), runtime.live.number
    if present.issuperset(generation_tables(live)):
        await point_views_at(runtime.stores.clickhouse, live)
    for state in list(runtime.control.state.generations.values()):
        if state.status == "dropped" and present.intersection(generation_tables(state.number)):
            await runtime.generation(state.number).drop()
