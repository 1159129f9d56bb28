import json
import subprocess
import sys

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from afterlog import Memory, errors


@pytest.fixture
def spans(monkeypatch):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", provider)  # The public way works only once.
    monkeypatch.delenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", raising=False)
    return exporter.get_finished_spans


@pytest.fixture(params=["INTERNAL", "CLIENT"])
def memory_and_kind(request, tmp_path):
    if request.param == "CLIENT":
        yield request.getfixturevalue("memory"), request.param
    else:
        with Memory(tmp_path, embedder="none") as memory:
            yield memory, request.param


def test_calls_are_spans_of_the_callers_trace_and_hold_no_content(memory_and_kind, spans):
    memory, kind = memory_and_kind
    whose = {"user": "wombat@example.com"}
    with trace.get_tracer("app").start_as_current_span("turn") as turn:
        memory.add(["My wombat is ill", "Help"], session="wombat", **whose)
        hits = memory.search("wombat", limit=1, **whose)
        with pytest.raises(errors.NotFoundError):
            memory.retract("wombat", **whose)
    add, search, retract, _ = spans()
    assert [s.name for s in spans()] == ["create_memory", "search_memory", "update_memory", "turn"]
    assert (add.parent.span_id, add.kind.name) == (turn.context.span_id, kind)
    assert [s.attributes["gen_ai.memory.record.count"] for s in (add, search)] == [2, 1]
    assert search.attributes["afterlog.receipt"] == hits.receipt
    assert (retract.attributes["error.type"], retract.status.is_ok) == ("not-found", False)
    assert "wombat" not in "".join(span.to_json() for span in spans())
    assert memory.replay(hits.receipt).served_to.trace == f"{turn.context.trace_id:032x}"


def test_content_is_recorded_on_request_with_secrets_masked(memory, spans, monkeypatch):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    memory.add("My card 4111 1111 1111 1111 was refused", user="mei")
    memory.search("card 4111 1111 1111 1111", user="mei", kinds=["message"])
    attributes = spans()[-1].attributes
    assert attributes["gen_ai.memory.query.text"].startswith("card")
    assert "was refused" in json.loads(attributes["gen_ai.memory.records"])[0]["content"]
    assert "4111 1111" not in "".join(span.to_json() for span in spans())


def test_a_client_that_does_not_trace_never_loads_opentelemetry(served, memory):
    script = (
        "import sys, afterlog\n"
        "with afterlog.Memory(sys.argv[1], api_key=sys.argv[2]) as m: m.add('Hi', user='mei')\n"
        "assert 'opentelemetry' not in sys.modules"
    )
    key = memory.admin.create_key("agent").secret
    subprocess.run([sys.executable, "-c", script, served.url, key], check=True)
