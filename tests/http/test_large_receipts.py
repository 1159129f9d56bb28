"""A receipt that takes several records, and what a crash leaves of one."""

import pytest

from afterlog.api.facts import Facts
from afterlog.errors import NotFoundError, UnavailableError
from afterlog.services.core.dispatch import Caller
from afterlog.streams.events.receipts import ReadServed, receipt_for
from tests.http.conftest import OPERATOR


@pytest.fixture(scope="module")
def operator(keyed_server):
    with keyed_server.memory(OPERATOR) as memory:
        for n in range(16):
            memory.using(agent="bot").remember(f"note {n}", f"{n} " + "x" * 60_000, user="mei")
        yield memory


@pytest.mark.parametrize(("left", "as_released"), [(1, False), (None, False), (None, True)])
def test_orphaned_parts_are_no_receipt(keyed_server, operator, monkeypatch, left, as_released):
    runtime, orphans = keyed_server.service.runtime, []
    append, whole = runtime.journal.append, operator.facts(user="mei").receipt

    def listed():
        operator.sync()
        viewed = keyed_server.run(runtime.stores.clickhouse.select("SELECT receipt FROM reads"))
        trial = operator.corrections.retract(agent="bot", dry_run=True)
        return [
            [each.receipt for each in operator.audit.receipts(user="mei").items],
            [read["receipt"] for read in operator.audit.export(user="mei")["reads"]],
            trial.customers[0].receipts,
            [] if as_released else sorted(viewed),
        ]

    async def crashing(events, *rest):
        if len(events) == 1 or not isinstance(events[0], ReadServed):
            return await append(events, *rest)
        if as_released:
            events = [event.model_copy(update={"later_parts": 0}) for event in events]
        orphans.extend(await append(events[:left]))
        raise UnavailableError("The process died here.")

    before = listed()
    with monkeypatch.context() as patched, pytest.raises(UnavailableError):
        patched.setattr(runtime.journal, "append", crashing)
        keyed_server.run(keyed_server.service.call(Facts(user="mei"), Caller("default")))

    assert orphans and listed() == before and whole in before[0]
    assert operator.replay(whole).exact and operator.audit.verify_subject(user="mei").ok
    for part in (orphans[0], orphans[-1]):
        with pytest.raises(NotFoundError, match="cut short"):
            operator.replay(receipt_for(part.subject_hash, part.header.id))
