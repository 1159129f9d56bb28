"""The queries that span subjects give the same answers on two shards as on one server."""

from dataclasses import replace

import pytest

from afterlog.projections.rows import Entry, Episode, NoteRow, Quarantined, Statement
from afterlog.projections.stores.clickhouse.queries import (
    audit,
    backlogs,
    erasure,
    filters,
    reprocessing,
    statistics,
    teaching,
)
from afterlog.projections.stores.clickhouse.queries.tenant import TenantRows, WantedCustomers
from afterlog.projections.stores.clickhouse.schema import Schema
from afterlog.projections.stores.clickhouse.tables import Tables
from afterlog.services.core.fleet_settings import ClickHouseSettings
from afterlog.services.core.fleet_stores import connect_clickhouse
from afterlog.streams.events.facts import FeedbackGiven
from tests.contracts.rows import entry
from tests.fleet.clickhouse_cluster import running_cluster

pytestmark = pytest.mark.fleet

SUBJECTS = [f"{n:08x}".ljust(32, "0") for n in range(4)]
"""Of the two partitions in turn."""
LATEST = filters.LATEST
PAGE = audit.TrailPage(3, None, None, None, None, None)
NAMED = WantedCustomers("", "mei", 0)
PENDING = filters.WantedFacts("pending", None, None, None, None, None, None, 0)
EVERY = filters.ANY_ROW


def entries_of(n, subject_hash):
    for seq, fact in enumerate(
        [
            {"about": "user", "attribute": "name", "value": "Mei", "verdict": ""},
            {"kind": "lesson", "value": "ORD-789012", "verdict": ""},
            {"verdict": "retraction"},
        ],
        1,
    ):
        moment = 10 * seq + n
        made = entry(subject_hash, seq, moment, recorded_us=moment, type="messages")
        own = {"tenant": "shop", "subject": f"user:{n}", "id": f"{n}-{seq}", "recorded_us": moment}
        yield Entry(
            made.record,
            [replace(made.episodes[0], **own, kind="message", at_us=moment)],
            [replace(made.statements[0], **own, **fact)],
            [replace(made.notes[0], **own, type=FeedbackGiven.type, body='{"key": "k"}')],
            [replace(made.receipts[0], **own, call="context", digest=own["id"], served=["m"])],
        )


def questions(t):
    shop, places = TenantRows(t, "shop"), (LATEST, "", 0)
    reads = audit.ReceiptFilter("shop", SUBJECTS, True, [], None, None, None, None)
    return {
        "receipts": lambda: audit.receipts(t, PAGE, reads),
        "every copy": lambda: audit.every_copy(t, SUBJECTS, 0, 20),
        "by offset": lambda: audit.subjects_by_offset(t, 1, 2, 0, 99),
        "touches": lambda: backlogs.touches(t, "shop", [], [0, 0], [99, 99], 6),
        "lessons": lambda: backlogs.lessons(t, "shop", reviewed=False, after=(0, ""), limit=3),
        "unenriched": lambda: backlogs.unenriched(t, ["messages"], "", 0, 3),
        "expired": lambda: erasure.expired_sessions(t, "shop", LATEST, [], "", 9, [True] * 2),
        "retractions": lambda: erasure.retractions(t),
        "sample": lambda: reprocessing.last_of_sample(t, 2),
        "with facts": lambda: reprocessing.subjects_with_facts(t, t, ""),
        "to rerun": lambda: reprocessing.reads_to_rerun(t, "context", SUBJECTS[1:2]),
        "counts": lambda: statistics.counts(t, "shop"),
        "records": lambda: statistics.records_before(t, "shop", [15, 25]),
        "latest reads": lambda: statistics.latest_reads(t, "shop", "context", 3),
        "to teach": lambda: teaching.subjects_from(t, "shop", "", 3),
        "pending": lambda: shop.subjects(Statement, filters.facts(t, PENDING), "", 3),
        "naming": lambda: shop.of(Statement, SUBJECTS, filters.naming(Statement, ["ORD789012"])),
        "feedback": lambda: shop.of(NoteRow, SUBJECTS, filters.feedback(t, None, None, False)),
        "latest": lambda: shop.latest_first(Episode, EVERY, range(LATEST), places, 3),
        "serving": lambda: shop.receipts_serving(["m"], SUBJECTS),
        "active": lambda: shop.last_active(NAMED, (LATEST, ""), 3),
        "customers": lambda: shop.count_customers(NAMED._replace(named=None), SUBJECTS[1:2]),
        "activity": lambda: shop.activity(SUBJECTS),
        "quarantine": lambda: t.quarantine.first(9),
    }


async def answers_on(cluster, shards):
    database = f"queries_on_{shards}"
    clickhouse = await connect_clickhouse(ClickHouseSettings(**cluster.as_shards(database, shards)))
    try:
        await clickhouse.prepare(partitions=2)
        await Schema(clickhouse, "store").ensure(1)
        tables = Tables(clickhouse, 1)
        entries = [each for n, subject in enumerate(SUBJECTS) for each in entries_of(n, subject)]
        await tables.insert(entries, [Quarantined(n, 99, "", "foreign") for n in (0, 1)])
        answers = {name: await ask() for name, ask in questions(tables).items()}
        for unordered in ("every copy", "serving"):
            answers[unordered].sort(key=repr)
        return answers
    finally:
        await clickhouse.close()
        cluster.drop(database)


async def test_two_shards_answer_as_one_server_does(request):
    cluster = running_cluster(request.config)
    alone = await answers_on(cluster, 1)
    assert [name for name, answer in alone.items() if not answer] == []
    assert await answers_on(cluster, 2) == alone
