"""A span for each call, under OpenTelemetry's GenAI conventions for memory.

Afterlog never loads or configures OpenTelemetry. Until the application has set a tracer provider,
a call pays for one look-up.
"""

import os
import sys
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

import orjson
from pydantic import BaseModel

from afterlog.api.base import Call, R
from afterlog.errors import AfterlogError

if TYPE_CHECKING:
    from opentelemetry.trace import Span

Mask = Callable[[str], str]

_OPERATIONS = {
    "create_memory": "add import record",
    "upsert_memory": "remember",
    "update_memory": "retract confirm",
    "search_memory": "search context history facts related",
    "delete_memory": "forget erase_session erase",
}
_OPERATION_OF = {name: kind for kind, names in _OPERATIONS.items() for name in names.split()}
_CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_MOST_RECORDS = 100


def traced(
    call: Call[R],
    run: Callable[[Call[R]], Awaitable[R]],
    mask: Mask | None,
    *,
    remote: bool = False,
) -> Awaitable[R]:
    """Without a `mask` for its secrets, a query is never put on a span."""
    return _in_span(call, run, mask, remote) if _is_configured() else run(call)


def _is_configured() -> bool:
    trace = sys.modules.get("opentelemetry.trace")
    # Another thread may be halfway through loading it.
    provider = getattr(trace, "get_tracer_provider", None)
    if trace is None or provider is None:
        return False
    return not isinstance(provider(), trace.ProxyTracerProvider | trace.NoOpTracerProvider)


async def _in_span(
    call: Call[R], run: Callable[[Call[R]], Awaitable[R]], mask: Mask | None, remote: bool
) -> R:
    from opentelemetry import trace

    operation = _OPERATION_OF.get(call.name)
    named = {"gen_ai.operation.name": operation} if operation else {}
    # An error's message may quote what the caller sent, so only its code is recorded.
    with trace.get_tracer("afterlog").start_as_current_span(
        operation or f"afterlog {call.name}",
        kind=trace.SpanKind.CLIENT if remote else trace.SpanKind.INTERNAL,
        attributes={"afterlog.call": call.name, **named},
        record_exception=False,
        set_status_on_exception=False,
    ) as span:
        if not span.is_recording():
            return await run(call)
        try:
            result = await run(_linked(call, span))
        except Exception as error:
            code = error.code if isinstance(error, AfterlogError) else type(error).__qualname__
            span.set_attribute("error.type", code)
            span.set_status(trace.StatusCode.ERROR)
            raise
        if operation:
            span.set_attributes(_attributes(call, result, mask))
        return result


def _linked(call: Call[R], span: "Span") -> Call[R]:
    """Puts the trace's id on the event or receipt, so that an audit leads back to the trace."""
    if call.actor.trace:
        return call
    actor = call.actor.model_copy(update={"trace": f"{span.get_span_context().trace_id:032x}"})
    return call.model_copy(update={"actor": actor})


def _attributes(call: Call[Any], result: BaseModel, mask: Mask | None) -> dict[str, Any]:
    """No id that the caller chose: a user's or a session's is often an e-mail address."""
    sent = getattr(call, "messages", getattr(call, "lines", None))
    served = [result] if hasattr(result, "attribute") else getattr(result, "items", None)
    records = served if sent is None else sent
    record_id = getattr(call, "id", None) or (call.name == "remember" and vars(result)["id"]) or ""
    attributes = {
        "gen_ai.memory.record.count": None if records is None else len(records),
        "gen_ai.memory.record.id": record_id if record_id.startswith("al_") else None,
        "afterlog.receipt": getattr(result, "receipt", None),
        "afterlog.stale": getattr(result, "stale", None),
        "afterlog.tokens": getattr(result, "tokens", None),
    }
    if os.environ.get(_CAPTURE, "").lower() in ("true", "span_only", "span_and_event"):
        query = getattr(call, "query", None)
        attributes |= _content(mask(query) if query and mask else None, served or [])
    return {name: value for name, value in attributes.items() if value is not None}


def _content(query: str | None, served: list[BaseModel]) -> dict[str, Any]:
    """Never the messages that were sent, as only the store can mask all their secrets."""
    records = [_described(vars(record)) for record in served[:_MOST_RECORDS]]
    return {
        "gen_ai.memory.query.text": query,
        "gen_ai.memory.records": orjson.dumps(records).decode() if records else None,
    }


def _described(fields: dict[str, Any]) -> dict[str, Any]:
    content = fields.get("text", fields.get("content"))
    if "attribute" in fields:
        content = {fields["attribute"]: fields["value"]}
    return {"content": content} | {k: fields[k] for k in ("id", "score") if fields.get(k)}
