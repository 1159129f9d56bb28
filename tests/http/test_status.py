"""A tenant's keys are told nothing that is counted over the whole store."""

import pytest

from afterlog.errors import UnavailableError
from afterlog.projections.stores.clickhouse.checkpoints import Checkpoints
from afterlog.streams.log.port import Record
from tests.http.conftest import OPERATOR


@pytest.fixture(scope="module")
def operator(keyed_server):
    with keyed_server.memory(OPERATOR) as memory:
        yield memory


@pytest.fixture(params=["auditor", "admin"])
def own(request, keyed_server, operator):
    """A key of a new tenant, which has two messages."""
    tenant = operator.using(tenant=f"shop-{request.node.name}")
    operator.admin.create_tenant(f"shop-{request.node.name}")
    with keyed_server.memory(tenant.admin.create_key(request.param).secret) as memory:
        tenant.add("Hello", user="mei")
        tenant.add("I live in Lyon", user="noor")
        operator.sync()
        yield memory


def add_for_another_tenant(operator):
    for n in range(5):
        operator.using(tenant="rival").add(f"Message {n}", user=f"customer-{n}")


def test_status_does_not_move_with_another_tenant(keyed_server, operator, own):
    before, whole = own.status(), operator.status()
    add_for_another_tenant(operator)
    keyed_server.run(keyed_server.service.runtime.stores.events.append([Record(b"odd!", b"junk")]))
    operator.sync()

    assert own.status() == before
    assert (before.messages, before.quarantined, before.location) == (2, 0, "")
    assert before.generations[0].records == before.records >= 2
    grown = operator.status()
    assert grown.records >= whole.records + 6 and grown.quarantined == whole.quarantined + 1
    operator.using(tenant=before.tenant).add("One more", user="mei")
    assert own.status().records == before.records + 2  # With the operator's action.


def test_lag_counts_the_tenants_own_records(operator, own, monkeypatch):
    records = own.status().records
    add_for_another_tenant(operator)

    async def nothing_flushed(self, partitions):
        return [0] * partitions

    monkeypatch.setattr(Checkpoints, "offsets", nothing_flushed)

    behind = {"working": 0, "tables": records, "readings": records}
    assert own.status().lag == own.monitor.pulse().lag == behind
    assert own.status().records == records
    assert operator.monitor.pulse().lag["tables"] >= records + 5


def test_only_the_operator_reads_why_a_job_is_held_up(keyed_server, operator, own, monkeypatch):
    fault = UnavailableError("412 conversations of rival wait")
    monkeypatch.setitem(keyed_server.service.runtime.faults, "enrichment", fault)

    assert operator.status().warnings == [str(fault)]
    assert own.status().warnings == [
        "The enrichment job is held up. The operator's status says why."
    ]


def test_cursors_and_positions_do_not_count_the_stores_records(keyed_server, operator, own):
    tenant = operator.using(tenant=own.status().tenant)
    cursor, plain = own.changes("now").cursor, tenant.changes("now").cursor
    with keyed_server.memory(tenant.admin.create_key("agent").secret) as agent:
        position = agent.add("I moved to Ghent", user="noor").position
    operator.sync()

    assert ":" not in position and "." not in cursor and "." in plain
    for given in (cursor, plain):
        assert "Ghent" in [change.fact.value for change in own.changes(given).changes]
    assert [change.type for change in own.changes(f"{cursor}00").changes] == ["reset"]
