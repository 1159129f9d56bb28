"""What erasures cost an embedded store: each one's CPU, and a start after a million of them.

    python -m benchmarks.erasure cost [--against OTHER_CHECKOUT]
    python -m benchmarks.erasure retention
    python -m benchmarks.erasure start [--fleet]

Each figure comes from a process of its own, and counts ClickHouse's threads in it.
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
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import chdb

from afterlog import Memory

_HERE = Path(__file__).resolve().parents[1]
_TURNS = ["My name is Mei Lin", "Order ORD-{n:06d} has not arrived", "My email is m{n}@example.com"]
_CALLS_AT_ONCE = 50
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
        began = time.process_time()
        memory.privacy.set_retention(30)
        memory.privacy.apply_retention()
        memory.sync()
        by_retention = time.process_time() - began
        assert not memory.history(user="u0") and not memory.history(user=f"u{count - 1}")
    return {"retention": 1000 * by_retention / count, "erase calls": 1000 * by_calls / len(called)}


def _age(folder: Path, count: int) -> dict[str, float]:
    with Memory(folder, embedder="none") as memory:
        _fill(memory, range(count), datetime.now(UTC) - timedelta(days=60))
    return {}


def _retention(folder: Path, count: int) -> dict[str, float]:
    """Of `count` subjects with one old session each, up to the last certificate."""
    with Memory(folder, embedder="none") as memory:
        began = time.process_time()
        memory.privacy.set_retention(30)
        memory.privacy.apply_retention()
        memory.sync()
        spent = time.process_time() - began
        assert not memory.privacy.apply_retention(dry_run=True).sessions
        assert not memory.history(user=f"u{count - 1}")
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return {"CPU-ms a session": 1000 * spent / count, "most MB": megabytes}


def _start(folder: Path, _: int) -> dict[str, float]:
    """From the interpreter's start to the first answer."""
    with Memory(folder, embedder="none") as memory:
        assert memory.history(user="stays")
        used = resource.getrusage(resource.RUSAGE_SELF)
        return {"CPU seconds": used.ru_utime + used.ru_stime, "MB": used.ru_maxrss / 1024}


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
        _fill(memory, names, datetime.now(UTC))
        for n in names:
            memory.erase(user=f"u{n}")
        memory.sync()
        time.sleep(5)  # For the chores that archive, and that mark the filter as filled.


def _multiply(folder: Path, count: int) -> None:
    records, numbers = 3 * count, "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n"
    with closing(chdb.connect(str(folder / "projections"))) as clickhouse:

        def ask(sql: str) -> str:
            return str(clickhouse.query(sql, "TSV").data()).strip()

        ask("USE afterlog")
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
            VALUES ('checkpoint', 0, {reached + records})""")
        ask(f"""INSERT INTO erased SELECT {subject} AS whose, left(whose, 24), 1
            FROM numbers({count})""")
        ask("OPTIMIZE TABLE erasure_log FINAL")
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
    parser.add_argument("--in", dest="folder", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.folder:
        print(json.dumps(_JOBS[options.job](options.folder, options.count)))
        return
    report: dict[str, Any] = {}
    with tempfile.TemporaryDirectory(prefix="afterlog-erasure-") as temporary:
        one, other = Path(temporary, "one"), Path(temporary, "other")
        if options.job == "cost":
            count = options.count or 2000
            report["CPU-ms an erasure"] = _apart("cost", one, count)
            if options.against:
                report[str(options.against)] = _apart("cost", other, count // 20, options.against)
        elif options.job == "retention":
            count = options.count or 12_000
            for folder, size in ((one, count // 4), (other, count)):
                _apart("age", folder, size)
                report[f"{size:,} sessions"] = _apart("retention", folder, size)
        else:
            count = options.count or 1_000_000
            _apart("build", one, 0), _apart("build", other, count)
            runs = [[_apart("start", folder, 0) for folder in (one, other)] for _ in range(3)]
            for name in runs[0][0]:
                none, many = (statistics.median(run[n][name] for run in runs) for n in (0, 1))
                report[name] = {"with none": none, f"with {count:,}": many, "ratio": many / none}
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
