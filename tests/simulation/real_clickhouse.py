"""ClickHouse itself, in place of the tables in memory."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import orjson

from afterlog.projections.stores.clickhouse.connections import embedded_clickhouse
from tests.simulation.stores import at_once

_URANDOM = os.urandom


class _RealDatabase:
    """Only for a simulation, in which its threads' work is done on the spot."""

    def __init__(self, clickhouse):
        self._clickhouse = clickhouse

    def execute(self, sql, parameters):
        with patch.object(os, "urandom", _URANDOM):  # Its client must not draw on the seed's.
            return self._execute(sql, parameters)

    def _execute(self, sql, parameters):
        if "system.parts" in sql:
            return []  # They go by the real clock.
        if "data" in parameters:
            return self._insert(sql, parameters["data"])
        is_query = sql.lstrip().startswith(("SELECT", "WITH"))
        send = self._clickhouse.select if is_query else self._clickhouse.command
        return at_once(send(sql, **parameters))

    def merge(self):
        """It merges when it likes."""

    def contents(self):
        sql = "SELECT name, engine FROM system.tables WHERE database = currentDatabase()"
        engines = sorted(self.execute(sql, {}))
        return {name: self._rows(name) if "MergeTree" in engine else [] for name, engine in engines}

    def _insert(self, sql, data):
        """In process, `input()` is given no rows, so the keys' condition is asked apart."""
        _, _, condition = sql.partition(" WHERE ")
        if not condition or self.execute(f"SELECT {condition}", {}) == [[1]]:
            at_once(self._clickhouse.insert_json(sql.split()[2], data))

    def _rows(self, name):
        sql = f"SELECT formatRow('JSONEachRow', *) FROM {name}"
        return [orjson.loads(row) for (row,) in self.execute(sql, {})]


@contextmanager
def real_database():
    with tempfile.TemporaryDirectory(prefix="afterlog-simulation-") as folder:
        clickhouse = embedded_clickhouse(Path(folder))
        try:
            yield _RealDatabase(clickhouse)
        finally:
            at_once(clickhouse.close())
