"""One tenant's rows, across its subjects, as they were known at one moment."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, TypeVar

from afterlog.api.times import LIVE_US
from afterlog.projections.facts.values import USER
from afterlog.projections.rows import Episode, NoteRow, ReceiptRow, Statement
from afterlog.projections.stores.clickhouse.client import chunks
from afterlog.projections.stores.clickhouse.queries.filters import LATEST, LINKS, MINE, RowFilter
from afterlog.projections.stores.clickhouse.tables import Tables
from afterlog.streams.events.sessions import DocumentPut

Row = TypeVar("Row", Episode, Statement, NoteRow, ReceiptRow)
Rank = tuple[int, str]
"""When a subject was last active, and its hash."""

CUSTOMER_KINDS = ("user:", "device:")
ACTIVE_KINDS = ("message", "event")
"""The episodes that count as a customer's activity."""

_AMONG = "subject_hash IN {subjects:Array(String)}"
# A write that is dated ahead must not keep its customer at the top.
_WHEN = "least(at_us, recorded_us)"
_ACCENTS = re.compile("[\u0300-\u036f]")


class WantedCustomers(NamedTuple):
    prefix: str
    """Of their ids."""
    named: str | None
    since_us: int


class Activity(NamedTuple):
    subject: str
    last_us: int
    messages: int


def bare_name(name: str) -> str:
    """As names are compared, here and in SQL."""
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", name)).lower()


class TenantRows:
    def __init__(self, tables: Tables, tenant: str, known_us: int = LATEST) -> None:
        self._clickhouse = tables.clickhouse
        self._table = tables.table_of
        self._mine = {"tenant": tenant, "known": known_us}

    async def subjects(
        self, row: type[Row], having: RowFilter, start: str, limit: int, among: Sequence[str] = ()
    ) -> list[str]:
        """The hashes of the subjects that have such a row, in order, from `start` on."""
        rows = await self._select(
            f"""SELECT DISTINCT subject_hash FROM {self._table(row)}
            WHERE {MINE} AND subject_hash >= {{start:String}} AND ({having.sql})
            AND {_AMONG if among else 1} ORDER BY subject_hash LIMIT {limit:d}""",
            start=start,
            subjects=list(among),
            **having.parameters,
        )
        return [subject_hash for (subject_hash,) in rows]

    async def those_with(
        self, row: type[Row], having: RowFilter, subjects: Collection[str]
    ) -> set[str]:
        found: set[str] = set()
        for some in chunks(subjects):
            found.update(await self.subjects(row, having, "", len(some), some))
        return found

    async def of(self, row: type[Row], subjects: Collection[str], which: RowFilter) -> list[Row]:
        """Each once, and a subject's in log order."""
        once = "ORDER BY subject_hash, seq, n LIMIT 1 BY subject_hash, seq, n"
        rows: list[Row] = []
        for some in chunks(subjects):
            rows += await self._rows(row, which, f"AND {_AMONG} {once}", subjects=some)
        return rows

    async def matching(self, row: type[Row], which: RowFilter, limit: int) -> list[Row]:
        """Each once, in no order."""
        return await self._rows(row, which, f"LIMIT 1 BY subject_hash, seq, n LIMIT {limit:d}")

    async def latest_first(
        self, row: type[Row], which: RowFilter, during: range, before: Sequence[object], limit: int
    ) -> list[Row]:
        """One for each record. `before` is a row's time, subject hash and place in its chain."""
        rest = f"""AND at_us >= {{since:Int64}} AND at_us < {{until:Int64}}
            AND (at_us, subject_hash, seq) < ({{at:Int64}}, {{subject:String}}, {{seq:Int64}})
            ORDER BY at_us DESC, subject_hash DESC, seq DESC
            LIMIT 1 BY subject_hash, seq LIMIT {limit:d}"""
        place = dict(zip(("at", "subject", "seq"), before, strict=True))
        return await self._rows(row, which, rest, since=during.start, until=during.stop, **place)

    async def one_for_each_key(self, subjects: list[str], which: RowFilter) -> list[Episode]:
        rest = f"AND {_AMONG} LIMIT 1 BY subject_hash, key_id"
        return await self._rows(Episode, which, rest, subjects=subjects)

    async def receipts_serving(self, ids: list[str], subjects: Collection[str]) -> list[ReceiptRow]:
        """Of these subjects' reads, and of those that included them."""
        served = RowFilter("arrayExists(item -> item IN {ids:Array(String)}, served)", {"ids": ids})
        rest = f"AND ({_AMONG} OR hasAny(included, {{subjects:Array(String)}}))"
        rows: list[ReceiptRow] = []
        for some in chunks(subjects):
            rows += await self._rows(ReceiptRow, served, rest, subjects=some)
        return rows

    async def documents_under(self, prefix: str) -> list[NoteRow]:
        """Without their bodies, which may be large."""
        return await self._clickhouse.select_rows(
            NoteRow,
            f"""FROM (
                SELECT * REPLACE ('' AS body) FROM (
                    SELECT * FROM {self._table(NoteRow)} WHERE {MINE} AND type = {{type:String}}
                    AND startsWith(JSONExtractString(body, 'key'), {{prefix:String}})))""",
            type=DocumentPut.type,
            prefix=prefix,
            **self._mine,
        )

    async def recording_times(self, moment_us: int) -> list[int]:
        """When the live writes of that moment were recorded."""
        near = """WHERE tenant = {tenant:String} AND has([at_us, recorded_us], {moment:Int64})
            AND recorded_us - {moment:Int64} BETWEEN 0 AND {live:Int64}"""
        tables = map(self._table, (Episode, Statement, NoteRow))
        sql = " UNION ALL ".join(f"SELECT DISTINCT recorded_us FROM {t} {near}" for t in tables)
        return [int(us) for (us,) in await self._select(sql, moment=moment_us, live=LIVE_US)]

    async def last_active(
        self, wanted: WantedCustomers, before: Rank, limit: int, among: Sequence[str] = ()
    ) -> list[Rank]:
        """The most recently active first."""
        active, parameters = self._active(wanted, among)
        rows = await self._select(
            f"""{active} AND (last, subject_hash) < ({{at:Int64}}, {{hash:String}})
            ORDER BY last DESC, subject_hash DESC LIMIT {limit:d}""",
            at=before[0],
            hash=before[1],
            **parameters,
        )
        return [(last_us, subject_hash) for last_us, subject_hash in rows]

    async def ranks_of(self, wanted: WantedCustomers, subjects: Collection[str]) -> dict[str, Rank]:
        ranks: dict[str, Rank] = {}
        for some in chunks(subjects):
            found = await self.last_active(wanted, (LATEST, ""), len(some), some)
            ranks |= {rank[1]: rank for rank in found}
        return ranks

    async def count_customers(
        self, wanted: WantedCustomers, being_erased: list[str]
    ) -> tuple[int, list[Rank]]:
        """How many subjects are plainly one customer each, and the others, to be looked into.

        Those have a link, an erasure under way, or perhaps by now another name.
        """
        doubtful = f"""{int(bool(wanted.named))} OR subject_hash IN {{erased:Array(String)}}
            OR subject_hash IN (
                SELECT subject_hash FROM {self._table(NoteRow)} WHERE {MINE} AND {LINKS.sql})"""
        active, parameters = self._active(wanted)
        ((plain, others),) = await self._select(
            f"""SELECT countIf(NOT doubtful), groupArrayIf((last, subject_hash), doubtful)
            FROM (SELECT last, subject_hash, ({doubtful}) AS doubtful FROM ({active}))""",
            erased=being_erased,
            **parameters,
        )
        return int(plain), [(int(last_us), subject_hash) for last_us, subject_hash in others]

    async def activity(self, subjects: Collection[str]) -> dict[str, Activity]:
        found: dict[str, Activity] = {}
        for some in chunks(subjects):
            rows = await self._select(
                f"""SELECT subject_hash, any(subject), max({_WHEN}),
                    uniqExactIf((seq, n), kind = 'message')
                FROM {self._table(Episode)} WHERE {MINE} AND {_AMONG} AND kind IN {ACTIVE_KINDS}
                GROUP BY subject_hash""",
                subjects=some,
            )
            found |= {subject_hash: Activity(*rest) for subject_hash, *rest in rows}
        return found

    def _active(
        self, wanted: WantedCustomers, among: Sequence[str] = ()
    ) -> tuple[str, dict[str, object]]:
        """A query for the subjects that may be wanted, each with when it was `last` active."""
        bare = "lowerUTF8(replaceRegexpAll(normalizeUTF8NFKD(value), {accents:String}, ''))"
        named = f"""subject_hash IN (SELECT subject_hash FROM {self._table(Statement)}
            WHERE {MINE} AND about = '{USER}' AND attribute = 'name'
            AND arrayAll(word -> position({bare}, word) > 0, {{words:Array(String)}}))"""
        mine = f"""{MINE} AND {_AMONG if among else 1} AND {named if wanted.named else 1}
            AND (startsWith(subject, {{user:String}}) OR startsWith(subject, {{device:String}}))"""
        user, device = (kind + wanted.prefix for kind in CUSTOMER_KINDS)
        sql = f"""SELECT max(moment) AS last, subject_hash FROM (
                SELECT subject_hash, {_WHEN} AS moment FROM {self._table(Episode)}
                WHERE {mine} AND kind IN {ACTIVE_KINDS}
                UNION ALL SELECT subject_hash, {_WHEN} AS moment FROM {self._table(Statement)}
                WHERE {mine} AND rule = 'remember'
            ) GROUP BY subject_hash HAVING last >= {{since:Int64}}"""
        return sql, {
            "user": user,
            "device": device,
            "subjects": list(among),
            "since": wanted.since_us,
            "accents": _ACCENTS.pattern,
            "words": bare_name(wanted.named or "").split(),
        }

    async def _rows(
        self, row: type[Row], which: RowFilter, rest: str, **parameters: object
    ) -> list[Row]:
        sql = f"FROM {self._table(row)} WHERE {MINE} AND ({which.sql}) {rest}"
        given = {**self._mine, **which.parameters, **parameters}
        return await self._clickhouse.select_rows(row, sql, **given)

    async def _select(self, sql: str, **parameters: object) -> list[list[Any]]:
        return await self._clickhouse.select(sql, **self._mine, **parameters)
