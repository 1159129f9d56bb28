"""What erasures cost: each one's CPU, and a start after a million of them.

    python -m benchmarks.erasure cost [--against OTHER_CHECKOUT]
    python -m benchmarks.erasure retention [--count 1000000]
    python -m benchmarks.erasure start [--fleet]

Each figure comes from a process of its own, and counts an embedded ClickHouse's threads in it.
"""

import argparse
import asyncio
import json
import os
import resource
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from afterlog import Memory
from deploy.local.stack import Stack, write_settings
from deploy.local.worker import Worker

_HERE = Path(__file__).resolve().parents[1]
_TURNS = ["My name is Mei Lin", "Order ORD-{n:06d} has not arrived", "My email is m{n}@example.com"]
_SESSIONS_A_SUBJECT = 10
_CALLS_AT_ONCE = 50
_COPIES_AT_ONCE = 5000
_REAL_ERASURES = 33
"""Their 99 records are the most that a partition leaves out of the archive."""


def _fill(memory: Memory, names: range, at: datetime) -> None:
    async def add() -> None:
        for start in range(0, len(names), _CALLS_AT_ONCE):
            await asyncio.gather(*map(chat, names[start : start + _CALLS_AT_ONCE]))

    async def chat(n: int) -> None:
        turns = [{"role": "user", "content": t.format(n=n), "at": at.isoformat()} for t in _TURNS]
        await memory.aio.add(turns, user=f"u{n}", session="s")

    asyncio.run(add())
    memory.sync()


def _cost(folder: Path, count: int) -> dict[str, float]:
    """In CPU-ms an erasure, from the call to the certificate."""
    now, called = datetime.now(UTC), range(count, count + min(count, 200))
    with Memory(folder, embedder="none") as memory:
        _fill(memory, range(count), now - timedelta(days=60))
        _fill(memory, called, now)

        async def erase_all() -> None:
            for start in range(0, len(called), _CALLS_AT_ONCE):
                some = called[start : start + _CALLS_AT_ONCE]
                await asyncio.gather(*(memory.aio.erase(user=f"u{n}") for n in some))

        began = time.process_time()
        asyncio.run(erase_all())
        memory.sync()
        by_calls = time.process_time() - began
    with Memory(folder, embedder="none") as memory:
        by_retention = _retention_seconds(memory)
        assert not memory.history(user="u0") and not memory.history(user=f"u{count - 1}")
    return {"retention": 1000 * by_retention / count, "erase calls": 1000 * by_calls / len(called)}


def _retention_seconds(memory: Memory) -> float:
    """Of CPU, up to the last certificate."""
    began = time.process_time()
    memory.privacy.set_retention(30)
    memory.privacy.apply_retention()
    memory.sync()
    return time.process_time() - began


def _age(folder: Path, count: int) -> dict[str, float]:
    """One message a session. The names are imported here, since `cost` also runs on 0.1."""
    from afterlog.api.messages import Import
    from afterlog.api.operations import Sync
    from afterlog.services.app.connect import open_backend
    from afterlog.services.core.settings import load_settings

    at = (datetime.now(UTC) - timedelta(days=60)).isoformat()
    lines = (
        {"user": f"u{n // _SESSIONS_A_SUBJECT}", "session": f"s{n}", "role": "user", "at": at}
        | {"content": _TURNS[n % len(_TURNS)].format(n=n)}
        for n in range(count)
    )

    async def load() -> None:
        backend = await open_backend(load_settings(data=folder, embedder="none"))
        try:
            while some := list(islice(lines, _COPIES_AT_ONCE)):
                assert (await backend.call(Import(lines=some))).added == len(some)
            await backend.call(Sync())
        finally:
            await backend.close()

    asyncio.run(load())
    return {}


def _retention(folder: Path, count: int) -> dict[str, float]:
    """Of `count` old sessions."""
    with Memory(folder, embedder="none") as memory:
        assert memory.history(user="u0")
        began = time.monotonic()
        spent, minutes = _retention_seconds(memory), (time.monotonic() - began) / 60
        assert not memory.privacy.apply_retention(dry_run=True).sessions
        for number in (0, (count - 1) // _SESSIONS_A_SUBJECT):
            assert not memory.history(user=f"u{number}")
    cost = 1000 * spent / count
    return {"CPU-ms a session": cost, "minutes": minutes, "most MB": _peak_megabytes()}


def _peak_megabytes() -> float:
    """`ru_maxrss` would start at the parent's."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def _start(folder: Path, _: int) -> dict[str, float]:
    """From the interpreter's start to the first answer."""
    config = folder / "afterlog.toml"
    with Memory(config=config) if config.exists() else Memory(folder, embedder="none") as memory:
        assert memory.history(user="stays")
        used = resource.getrusage(resource.RUSAGE_SELF)
        return {"CPU seconds": used.ru_utime + used.ru_stime, "MB": _peak_megabytes()}


def _build(folder: Path, count: int) -> dict[str, float]:
    """Real erasures, and between them copies made in SQL, as an archiving store would hold them.

    The tables' copies each get a subject, an id and a key of their own. The log's are byte for
    byte, so that their tags hold.
    """
    with Memory(folder, embedder="none") as memory:
        memory.add("Hello", user="stays")
        memory.sync()
    if count:
        _erase(folder, range(_REAL_ERASURES + 1))
        _multiply(folder, count)
        _erase(folder, range(100, 100 + _REAL_ERASURES))
    return {}


def _erase(folder: Path, names: range) -> None:
    with Memory(folder, embedder="none") as memory:
        _erase_in(memory, names)


def _erase_in(memory: Memory, names: range) -> None:
    _fill(memory, names, datetime.now(UTC))
    for n in names:
        memory.erase(user=f"u{n}")
    memory.sync()
    time.sleep(5)  # For the jobs that archive, and that mark the filter as filled.


def _multiply_tables(ask: Callable[[str], str], count: int) -> tuple[str, int]:
    """Gives the subject whose erasure is copied, and the offset at which the copies begin."""
    reached = int(ask("SELECT max(`offset`) FROM erasure_log WHERE kind = 'checkpoint'"))
    one = ask("SELECT min(subject_hash) FROM erasure_log WHERE kind = 'job'")
    subject, job = "lower(hex(MD5(toString(number))))", "concat('al_x', left(whose, 24))"
    ask(f"""INSERT INTO erasure_log SELECT kind, {subject} AS whose,
        {reached} + 3 * number + turn AS at, at, type, version, {job} AS job, tenant,
        generation, replace(`rank`, id, job),
        replace(replace(data, id, job), subject_hash, whose)
        FROM numbers({count}) AS copies CROSS JOIN (
            SELECT *, row_number() OVER (ORDER BY place) - 1 AS turn FROM erasure_log
            WHERE subject_hash = '{one}') AS model""")
    ask(f"""INSERT INTO erasure_log (kind, place, `offset`)
        VALUES ('checkpoint', 0, {reached + 3 * count})""")
    ask(f"""INSERT INTO erased SELECT {subject} AS whose, left(whose, 24), 1
        FROM numbers({count})""")
    ask("OPTIMIZE TABLE erasure_log FINAL")
    return one, reached


def _multiply(folder: Path, count: int) -> None:
    import chdb  # As with the other engines' clients, a process that is measured must not.

    numbers = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n"
    with closing(chdb.connect(str(folder / "projections"))) as clickhouse:

        def ask(sql: str) -> str:
            return str(clickhouse.query(sql, "TSV").data()).strip()

        ask("USE afterlog")
        one, reached = _multiply_tables(ask, count)
    with closing(sqlite3.connect(folder / "log.sqlite")) as log, log:
        model = log.execute("SELECT key, value FROM erasures WHERE key = ?", [bytes.fromhex(one)])
        for turn, record in enumerate(model.fetchall()):
            log.execute(
                f"""{numbers} LIMIT {count})
                INSERT INTO erasures SELECT {reached + turn * count} + i, ?, ? FROM n""",
                record,
            )
    with closing(sqlite3.connect(folder / "keys.sqlite")) as keys, keys:
        keys.execute(f"""{numbers} LIMIT {count}) INSERT INTO keys
            SELECT printf('%024x', i), printf('%032x', i), '', NULL FROM n""")


def _build_fleet(stack: Stack, folder: Path, count: int) -> None:
    """The same, in one partition. Destroyed keys are only in their table, as if compacted."""
    import clickhouse_connect

    settings = stack.settings(folder.name) | {"embedder": "none", "reader": "none"}
    settings["kafka"]["partitions"] = 1
    folder.mkdir()
    write_settings(folder / "afterlog.toml", settings)
    with Worker(folder, settings), Memory(**settings) as memory:
        memory.add("Hello", user="stays")
        if count:
            _erase_in(memory, range(_REAL_ERASURES + 1))
        memory.sync()
    if not count:
        return
    login = {name: settings["clickhouse"][name] for name in ("username", "password", "database")}
    with clickhouse_connect.get_client(dsn=stack.clickhouse.address, **login) as clickhouse:
        one, reached = _multiply_tables(lambda sql: str(clickhouse.command(sql)), count)
        clickhouse.command(f"""INSERT INTO keys SELECT left(whose, 24), true,
            lower(hex(MD5(toString(number)))) AS whose, '', '', 0 FROM numbers({count})""")
    asyncio.run(_copy_records(stack.kafka.address, f"{folder.name}.erasures", one, reached, count))
    with Worker(folder, settings), Memory(**settings) as memory:
        _erase_in(memory, range(100, 100 + _REAL_ERASURES))


async def _copy_records(broker: str, topic: str, one: str, reached: int, count: int) -> None:
    from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

    async with AIOKafkaConsumer(
        topic, bootstrap_servers=broker, auto_offset_reset="earliest"
    ) as log:
        records = [await log.getone() for _ in range(reached)]
    async with AIOKafkaProducer(
        bootstrap_servers=broker, max_batch_size=2**23, compression_type="zstd"
    ) as producer:
        for model in (each for each in records if each.key.hex() == one):
            for start in range(0, count, _COPIES_AT_ONCE):
                batch = producer.create_batch()
                for _ in range(min(_COPIES_AT_ONCE, count - start)):
                    batch.append(key=model.key, value=model.value, timestamp=None)
                await (await producer.send_batch(batch, topic, partition=0))


_JOBS = {
    "cost": _cost,
    "start": _start,
    "retention": _retention,
    "build": _build,
    "age": _age,
}


def _apart(job: str, folder: Path, count: int, code: Path = _HERE) -> dict[str, float]:
    command = [sys.executable, "-P", __file__, job, "--count", str(count), "--in", str(folder)]
    # The learned reader would only make filling the store slower. Release 0.1 has none.
    own = {"PYTHONPATH": str(code)} | ({"AFTERLOG_READER": "none"} if code == _HERE else {})
    done = subprocess.run(command, env=os.environ | own, check=True, stdout=subprocess.PIPE)
    figures: dict[str, float] = json.loads(done.stdout)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=_JOBS)
    parser.add_argument("--count", type=int, help="of erasures")
    parser.add_argument("--against", type=Path, help="another checkout, for a twentieth as many")
    parser.add_argument(
        "--fleet", action="store_true", help="start a server, not an embedded store"
    )
    parser.add_argument("--in", dest="folder", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.folder:
        print(json.dumps(_JOBS[options.job](options.folder, options.count)))
        return
    report: dict[str, Any] = {}
    with (
        tempfile.TemporaryDirectory(prefix="afterlog-erasure-") as temporary,
        ExitStack() as servers,
    ):
        one, other = Path(temporary, "one"), Path(temporary, "other")
        if options.job == "cost":
            count = options.count or 2000
            report["CPU-ms an erasure"] = _apart("cost", one, count)
            if options.against:
                report[str(options.against)] = _apart("cost", other, count // 20, options.against)
        elif options.job == "retention":
            count = options.count or 100_000
            for folder, size in ((one, count // 50), (other, count)):
                _apart("age", folder, size)
                report[f"{size:,} sessions"] = _apart("retention", folder, size)
        else:
            count = options.count or 1_000_000
            if options.fleet:
                stack = servers.enter_context(Stack(Path(temporary, "servers")))
                _build_fleet(stack, one, 0), _build_fleet(stack, other, count)
            else:
                _apart("build", one, 0), _apart("build", other, count)
            runs = [[_apart("start", folder, 0) for folder in (one, other)] for _ in range(3)]
            for name in runs[0][0]:
                none, many = (statistics.median(run[n][name] for run in runs) for n in (0, 1))
                report[name] = {"with none": none, f"with {count:,}": many, "ratio": many / none}
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
