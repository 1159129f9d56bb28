import re
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from afterlog.errors import ConflictError, NotFoundError, UnavailableError
from afterlog.projections.fold.fold import Fold
from afterlog.streams.events.messages import MessagesAdded
from afterlog.streams.log.port import Record

ROOT = Path(__file__).parents[2]


def metric(server, name, **labels):
    families = text_string_to_metric_families(server.http.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return next((s.value for s in samples if (s.name, s.labels) == (name, labels)), None)


def test_metrics_count_calls_messages_and_lag(server, memory):
    memory.add([{"id": "1", "role": "user", "content": "hello"}] * 3, user="counted")
    memory.sync()
    assert metric(server, "afterlog_calls_total", call="add", status="200") == 1
    assert metric(server, "afterlog_call_seconds_count", call="add") == 1
    assert metric(server, "afterlog_messages_total", outcome="duplicate") == 2
    assert metric(server, "afterlog_projection_lag_records", projection="tables") == 0


def test_alerts_and_docs_name_only_metrics_that_exist(server):
    offered = set(re.findall(r"# TYPE (afterlog_\w+)", server.http.get("/metrics").text))
    alerts = (ROOT / "deploy/prometheus/alerts.yaml").read_text()
    assert set(re.findall(r"afterlog_\w+", alerts.replace("_bucket", ""))) <= offered
    documented = set(re.findall(r"`(afterlog_\w+)`", (ROOT / "docs/operations.md").read_text()))
    assert documented == {name for name in offered if not name.endswith("_created")}


def test_only_the_log_decides_readiness(server, monkeypatch):
    async def away(*arguments, **parameters):
        raise UnavailableError("Away.")

    stores = server.service.runtime.stores
    assert server.http.get("/readyz").json()["status"] == "ready"
    monkeypatch.setattr(stores.clickhouse, "select", away)
    monkeypatch.setattr(stores.clickhouse, "select_progress", away)
    assert server.http.get("/readyz").json()["status"] == "degraded"
    assert metric(server, "afterlog_store_up", store="tables") == 0
    assert metric(server, "afterlog_projection_lag_records", projection="tables") is None
    monkeypatch.setattr(stores.events, "end", away)
    assert server.http.get("/readyz").status_code == 503
    assert server.http.get("/healthz").status_code == 200


def test_a_quarantined_record_is_folded_once_its_cause_is_mended(server, memory, monkeypatch):
    fold = Fold.__call__

    def fails_on_messages(self, envelope, event, *rest):
        assert not isinstance(event, MessagesAdded)
        return fold(self, envelope, event, *rest)

    with monkeypatch.context() as broken:
        broken.setattr(Fold, "__call__", fails_on_messages)
        position = memory.add("Where is my kettle?", user="unlucky").position
        memory.sync()
        assert [item.position for item in memory.admin.quarantine().items] == [position]
        assert memory.admin.retry_quarantined(position).failed_again == 1
    assert metric(server, "afterlog_quarantined_records", origin="own") == 1
    assert memory.history(user="unlucky") == []

    retried = memory.admin.retry_quarantined()
    assert (retried.retried, retried.failed_again) == (1, 0)
    assert memory.admin.quarantine().total == 0
    with pytest.raises(NotFoundError):
        memory.admin.retry_quarantined(position)
    history = memory.history(user="unlucky")
    assert [message.content for message in history] == ["Where is my kettle?"]
    memory.rebuild()  # Now all three copies fold.
    assert [message.id for message in memory.history(user="unlucky")] == [history[0].id]
    assert "kettle" in memory.replay(history.receipt).text


def test_a_foreign_record_cannot_be_retried_and_says_so(server, memory):
    (position,) = server.run(server.service.runtime.stores.events.append([Record(b"k", b"junk")]))
    retried = memory.admin.retry_quarantined()
    assert (retried.retried, retried.foreign) == (0, 1)
    with pytest.raises(ConflictError, match="cannot be retried"):
        memory.admin.retry_quarantined(str(position))
