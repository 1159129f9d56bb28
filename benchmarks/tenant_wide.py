"""Finding a customer by order number, as the facts grow. Run: python -m benchmarks.tenant_wide

Each size is a store of its own, served by its own process, and the two are asked in turn. The log
holds one real customer. The rest are copies of that customer's rows, made by ClickHouse itself,
each with its own subject, order number, e-mail address and phone.
"""

import argparse
import asyncio
import multiprocessing
import random
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from multiprocessing.connection import Connection

from afterlog.api.messages import Add
from afterlog.api.operations import Sync
from afterlog.api.tenant_wide import FindCustomers, ListCustomers, TenantFacts
from afterlog.projections.rows import Episode, Statement
from afterlog.services.app.service import Service
from afterlog.services.app.wiring import open_service
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.settings import load_settings

SIZES = (100_000, 1_000_000)
CALLER = Caller("default")
SAID = (
    "My name is Mei Lin. My order is ORD-1000000. My email is mei@example.com. "
    "My phone is +1 415 555 2671. I live in Lyon. I work at Norvik. I like tea. I like jazz. "
    "I am allergic to peanuts. I speak French."
)
FIRST_ORDER = 1_000_000
OWN_SUBJECT = """lower(hex(MD5(toString(copy)))) AS subject_hash,
    concat('user:', toString(copy)) AS subject"""
OWN_VALUE = f"""multiIf(
    attribute = 'order_id', concat('ORD-', toString({FIRST_ORDER} + copy)),
    attribute = 'email', concat('customer', toString(copy), '@example.com'),
    attribute = 'phone', concat('+1415', toString(5000000 + copy)), value) AS value"""


async def fill(service: Service, facts: int) -> int:
    """Gives the number of customers."""
    await service.call(Add(user="0", messages=[{"role": "user", "content": SAID}]), CALLER)
    await service.call(Sync(), CALLER)
    clickhouse, tables = service.runtime.stores.clickhouse, service.runtime.live.tables
    ((each,),) = await clickhouse.select(f"SELECT count() FROM {tables.table_of(Statement)}")
    customers = -(-facts // each)
    for row, changes in ((Statement, f"{OWN_SUBJECT}, {OWN_VALUE}"), (Episode, OWN_SUBJECT)):
        table = tables.table_of(row)
        await clickhouse.command(
            f"""INSERT INTO {table} SELECT one.* REPLACE ({changes})
            FROM (SELECT number AS copy FROM numbers(1, {customers - 1})) AS copies, {table} AS one
            SETTINGS min_insert_block_size_rows = 250000, prefer_column_name_to_alias = 1"""
        )
    return customers


async def serve(facts: int, pipe: Connection, folder: str) -> None:
    service = await open_service(load_settings(data=folder, embedder="none"))
    customers, chance = await fill(service, facts), random.Random(facts)

    async def find(n: int) -> None:
        page = await service.call(FindCustomers(identifier=f"ord {FIRST_ORDER + n}"), CALLER)
        assert [customer.user for customer in page.items] == [str(n)]

    async def page_of_facts(n: int) -> None:
        assert len((await service.call(TenantFacts(attribute="allergy"), CALLER)).items) == 100

    async def page_of_customers(n: int) -> None:
        assert len((await service.call(ListCustomers(), CALLER)).items) == 100

    measures: dict[str, Callable[[int], Awaitable[None]]] = {
        "`tenant.find`": find,
        "A page of `tenant.facts`": page_of_facts,
        "A page of `tenant.customers`": page_of_customers,
    }
    pipe.send(list(measures))
    while name := await asyncio.to_thread(pipe.recv):
        started, used = time.perf_counter(), time.process_time()
        await measures[name](chance.randrange(1, customers))
        pipe.send((time.perf_counter() - started, time.process_time() - used))
    await service.close()


def run(facts: int, pipe: Connection) -> None:
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(serve(facts, pipe, folder))


def timed(pipe: Connection, name: str) -> tuple[float, float]:
    """Seconds by the clock, and of processor time."""
    pipe.send(name)
    elapsed, used = pipe.recv()
    return elapsed, used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=31)
    rounds, pipes = parser.parse_args().rounds, []
    for facts in SIZES:
        ours, theirs = multiprocessing.Pipe()
        spawn = multiprocessing.get_context("spawn")
        spawn.Process(target=run, args=(facts, theirs), daemon=True).start()
        theirs.close()
        pipes.append(ours)
    names, _ = (pipe.recv() for pipe in pipes)
    print(f"| Median | {SIZES[0]:,} facts | {SIZES[1]:,} facts | Ratio |\n|---|---|---|---|")
    for name in names:
        times = [[timed(pipe, name) for pipe in pipes] for _ in range(rounds)]
        for n, label in enumerate((name, "The same, in processor time")):
            sides = zip(*times, strict=True)
            few, many = (1000 * statistics.median(each[n] for each in side) for side in sides)
            print(f"| {label} | {few:.0f} ms | {many:.0f} ms | {many / few:.2f} |")
    for pipe in pipes:
        pipe.send("")
    for process in multiprocessing.active_children():
        process.join()


if __name__ == "__main__":
    main()
