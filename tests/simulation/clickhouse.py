"""Tables in memory that answer the SQL which Afterlog sends while it folds, reads and erases.

It stands below `Tables`, `Checkpoints`, `Schema`, `Purge` and `KeyTable`, so those run as they are.
It passes the contract suites, and `--clickhouse` checks that a seed runs the same on the real one.
"""

import operator
import re
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from itertools import count

import orjson

from afterlog.errors import UnavailableError
from afterlog.streams.events.governance import mark_of

_IDS_BEHIND = {"facts": ("id", "message_id"), "vectors": ()}
_COMPARISONS = {
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
    ">=": operator.ge,
    "IN": lambda value, values: value in values,
    "OVERLAPS": lambda values, others: any(value in others for value in values),
}
_STATEMENTS = []


class UnknownStatementError(Exception):
    pass


@dataclass
class Table:
    uuid: int
    key: list[str]
    version: str | None
    comment: str = ""
    rows: list[dict] = field(default_factory=list)

    def merged(self):
        """As a ReplacingMergeTree has it in the end."""
        rows = sorted(self.rows, key=lambda row: row[self.version]) if self.version else self.rows
        return list({tuple(row[name] for name in self.key): row for row in rows}.values())


def _answers(pattern):
    def register(method):
        _STATEMENTS.append((re.compile(pattern), method))
        return method

    return register


@cache
def _parse(sql):
    plain = re.sub(r"{(\w+):[\w()]+}", r":\1", " ".join(sql.replace("`", "").split()))
    plain = plain.replace("PREWHERE", "WHERE")
    plain = re.sub(r"arrayExists\(h -> h IN (:\w+), (\w+)\)", r"\2 OVERLAPS \1", plain)
    for pattern, method in _STATEMENTS:
        if match := pattern.fullmatch(plain):
            return method, match.groups()
    raise UnknownStatementError(f"Teach {__name__} this statement: {plain}")


class Database:
    def __init__(self):
        self.tables = {}
        self._uuids = count()

    def execute(self, sql, parameters):
        method, parts = _parse(sql)
        return method(self, parameters, *parts)

    def contents(self):
        return {name: self.tables[name].rows for name in sorted(self.tables)}

    def merge(self):
        for table in self.tables.values():
            table.rows = table.merged()

    def _table(self, name):
        if name not in self.tables:
            raise UnavailableError("ClickHouse is unavailable (UNKNOWN_TABLE).")
        return self.tables[name]

    def _rows(self, name):
        return self._table(name).rows

    def _erased_in(self, name):
        values = {row["value"] for row in self._table("erased").merged() if row["turn"] % 2}
        columns = _IDS_BEHIND.get(name.partition("_")[0], ("id",))

        def is_erased(row):
            ids = [*(row[column] for column in columns), *row.get("sources", ())]
            marks = (mark_of(row["subject_hash"], item) for item in ids)
            return bool(values) and (row["key_id"] in values or not values.isdisjoint(marks))

        return is_erased

    @_answers(r"CREATE (?:TABLE|MATERIALIZED VIEW) IF NOT EXISTS (\w+) (.*)")
    def _create(self, given, name, definition):
        if name not in self.tables:
            for needed in re.findall(r"^(?:AS|TO) (\w+)|SELECT \* FROM (\w+)", definition):
                self._table("".join(needed))
            engine = re.search(r"MergeTree(?:\((\w+)\))? ORDER BY \((.*?)\)", definition)
            version, key = engine.groups() if engine else (None, "")
            self.tables[name] = Table(next(self._uuids), key.split(", "), version)

    @_answers(r"CREATE OR REPLACE VIEW (\w+) .*? FROM (\w+) .* COMMENT '(.*)'")
    def _create_view(self, given, name, source, comment):
        self._table(source), self._table("erased")
        self.tables[name] = Table(next(self._uuids), [], None, comment)

    @_answers(r"ALTER TABLE (\w+) (?:ADD COLUMN|MODIFY QUERY) .*")
    def _alter(self, given, name):
        """Rows here have whatever columns they came with."""
        self._table(name)

    @_answers(r"DROP TABLE (?:IF EXISTS )?(\w+) SYNC")
    def _drop(self, given, name):
        self.tables.pop(name, None)

    @_answers(r"SELECT name FROM system.tables WHERE database = \S+(?: AND comment = :(\w+))?")
    def _names(self, given, comment):
        return [[n] for n, t in self.tables.items() if not comment or t.comment == given[comment]]

    @_answers("SELECT 1")
    def _ping(self, given):
        return [[1]]

    @_answers(r"SELECT .* FROM system.parts .*")
    def _old_parts(self, given):
        return []

    @_answers(r"INSERT INTO (into_)?(\w+)")
    def _insert(self, given, is_filtered, name):
        rows = orjson.loads(given["data"])
        if not all(row.keys() >= set(self._table(name).key) for row in rows):
            raise UnavailableError("ClickHouse is unavailable (a row lacks its key).")
        if not is_filtered:
            self._rows(name).extend(rows)
        elif self._table(f"into_{name}") and f"filter_{name}" in self.tables:
            is_erased = self._erased_in(name)
            self._rows(name).extend(row for row in rows if not is_erased(row))

    @_answers(r"SELECT store, scope, max\(number\) FROM migrations GROUP BY store, scope")
    def _migrations(self, given):
        return [list(row.values()) for row in self._table("migrations").merged()]

    @_answers(r"WITH .* AS current SELECT current, maxMap.* FROM checkpoints .*")
    def _checkpoints(self, given):
        current = str(hash(tuple(self.tables[t].uuid for t in given["tables"] if t in self.tables)))
        offsets = {}
        for row in self._rows("checkpoints"):
            if row["incarnation"] == current and row["projection"] == given["projection"]:
                offsets[row["partition"]] = max(offsets.get(row["partition"], 0), row["offset"])
        return [[current, [sorted(offsets), [offsets[key] for key in sorted(offsets)]]]]

    @_answers(r"SELECT count\(\) FROM (\w+) WHERE subject_hash IN :subjects AND arrayExists.*")
    def _count_erased(self, given, name):
        erased = filter(self._erased_in(name), self._rows(name))
        return [[sum(row["subject_hash"] in given["subjects"] for row in erased)]]

    @_answers(r"ALTER TABLE (\w+) DELETE WHERE subject_hash IN :subjects AND arrayExists.*")
    def _delete_erased(self, given, name):
        is_erased = self._erased_in(name)
        self._delete(name, lambda row: row["subject_hash"] in given["subjects"] and is_erased(row))

    @_answers(r"ALTER TABLE keys DELETE WHERE id IN :ids AND NOT destroyed SETTINGS .*")
    def _delete_keys(self, given):
        self._delete("keys", lambda row: row["id"] in given["ids"] and not row["destroyed"])

    def _delete(self, name, condition):
        self.tables[name].rows = [row for row in self._rows(name) if not condition(row)]

    @_answers(r"INSERT INTO keys SELECT .*?\) WHERE (.*)")
    def _insert_keys(self, given, conditions):
        rows = self._rows("keys")
        reached = (orjson.loads(row["session_hash"]) for row in rows if not row["id"])
        starts = orjson.loads(re.search(r"\[[\d, ]+\]", conditions)[0])
        if not any(starts) or any(all(map(operator.ge, each, starts)) for each in reached):
            rows += orjson.loads(given["data"])

    @_answers(r"INSERT INTO erasure_log \(kind, place, offset\) SELECT .*")
    def _advance_archive(self, given):
        rows = self._rows("erasure_log")
        own = {"kind": "checkpoint", "subject_hash": "", "place": given["partition"]}
        reached = max((row["offset"] for row in rows if own.items() <= row.items()), default=1)
        if reached >= given["start"] and any(r["subject_hash"] == given["batch"] for r in rows):
            blank = {"type": "", "version": 0, "generation": 0, "data": ""}
            rows.append(own | blank | {"offset": given["stop"]})

    @_answers(r"SELECT DISTINCT id, .* FROM keys WHERE destroyed ?(AND id IN :ids)?\) LIMIT (\d+)")
    def _lingering_keys(self, given, among, limit):
        rows = self._rows("keys")
        destroyed = {
            r["id"] for r in rows if r["destroyed"] and (not among or r["id"] in given["ids"])
        }
        alive = (row for row in rows if row["id"] in destroyed and not row["destroyed"])
        found = {row["id"]: [row["id"], row["subject_hash"], row["session_hash"]] for row in alive}
        return list(found.values())[: int(limit)]

    @_answers(r"SELECT \* FROM keys WHERE (\w+) IN .*?(?:LIMIT (\d+)\)\))? ORDER BY offset")
    def _keys(self, given, column, page):
        rows = self._rows("keys")
        if page:
            following = sorted({row["id"] for row in rows if row["id"] > given["after"]})
            wanted = {"", *following[: int(page)]}
        else:
            wanted = set(given["ids"])
        columns = operator.itemgetter(
            "id", "destroyed", "subject_hash", "session_hash", "wrapped", "offset"
        )
        found = [list(columns(row)) for row in rows if row[column] in wanted]
        return sorted(found, key=lambda row: row[-1])

    @_answers(
        r"SELECT ([\w, ]+) FROM (\w+) WHERE subject_hash IN :subjects "
        r"AND has\(:sessions, CRC32\(session\)\) WHERE role = 'assistant' "
        r"OR multiSearchAny\(text, :masks\) ORDER BY seq DESC, n DESC LIMIT (\d+) BY .*"
    )
    def _agents_last_turns(self, given, columns, name, limit):
        sessions = defaultdict(list)
        for row in sorted(self._rows(name), key=operator.itemgetter("seq", "n"), reverse=True):
            is_asked = zlib.crc32(row["session"].encode()) in given["sessions"]
            is_masked = any(mask in row["text"] for mask in given["masks"])
            matters = row["role"] == "assistant" or is_masked
            if is_asked and matters and row["subject_hash"] in given["subjects"]:
                sessions[row["subject_hash"], row["session"], is_masked].append(row)
        rows = (row for turns in sessions.values() for row in turns[: int(limit)])
        return [[row[column] for column in columns.split(", ")] for row in rows]

    @_answers(r"SELECT arrayJoin\((\w+)\) (FROM .*)")
    def _elements(self, given, column, rest):
        rows = self.execute(f"SELECT {column} {rest}", given)
        return [[element] for (elements,) in rows for element in elements]

    @_answers(
        r"SELECT (DISTINCT )?([\w, ]+) FROM (\w+) WHERE ((?:\w+ \S+ :\w+(?: AND )?)+)"
        r"(?: ORDER BY ([\w, ]+?))?(?: LIMIT 1 BY (.+))?(?: LIMIT (\d+))?"
    )
    def _select(self, given, distinct, columns, name, conditions, order, once_by, limit):
        rows = list(filter(_condition(conditions, given), self._rows(name)))
        for term in reversed(order.split(", ") if order else []):
            rows.sort(key=operator.itemgetter(term.split()[0]), reverse=term.endswith(" DESC"))
        if once_by or distinct:
            key, firsts = _grouping(once_by or columns), {}
            for row in rows:
                firsts.setdefault(key(row), row)
            rows = list(firsts.values())
        names = columns.split(", ")
        return [[row[name] for name in names] for row in rows[: int(limit) if limit else None]]

    @_answers(r"SELECT [\w, ]+ FROM (notes_g\d+) WHERE type = :type AND (.*)")
    def _notes_that_no_client_writes(self, given, name, conditions):
        if any(row["type"] == given["type"] for row in self._rows(name)):
            raise UnknownStatementError(f"Teach {__name__} this condition: {conditions}")
        return []


def _condition(conditions, given):
    terms = [term.split() for term in conditions.split(" AND ")]
    tests = [(column, _COMPARISONS[sign], _as_set(given[name[1:]])) for column, sign, name in terms]
    return lambda row: all(compare(row[column], value) for column, compare, value in tests)


def _as_set(value):
    return set(value) if isinstance(value, list) else value


def _grouping(expression):
    if expression == "subject_hash, if(empty(id_hashes), 0, seq)":
        return lambda row: (row["subject_hash"], row["seq"] if row["id_hashes"] else 0)
    return operator.itemgetter(*expression.split(", "))
