"""Promotes parts of a tool's result, or of a business event, to facts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, time
from typing import NamedTuple

from pydantic import JsonValue

from afterlog.api.times import parse_time
from afterlog.projections.extraction.model import Claim
from afterlog.projections.facts.values import value_text
from afterlog.projections.kinds import DEFAULT_KIND, kind_named
from afterlog.projections.rulebook.rulebook import Rulebook
from afterlog.projections.rulebook.schema import TEMPLATE_FIELD, Mapping, Schema
from afterlog.streams.events.facts import EventRecorded

_WORDS = {
    "open": "open, opened, pending, requested, submitted, created, received, waiting, processing, "
    "in progress, in review, under review, pending approval, pending review, awaiting approval, "
    "not yet approved, not approved yet, not approved, unapproved, "
    "待处理, 待审核, 待审批, 审核中, 处理中, 未批准, 尚未批准, 已申请",
    "approved": "approved, accepted, granted, authorised, authorized, 已批准, 已通过, 已同意, 批准",
    "fulfilled": "fulfilled, completed, complete, done, paid, issued, refunded, processed, sent, "
    "已完成, 已退款, 已到账, 完成",
    "refused": "refused, rejected, denied, declined, 已拒绝, 已驳回, 拒绝, 驳回",
    "revoked": "revoked, cancelled, canceled, withdrawn, 已取消, 已撤销, 已撤回",
}
_STATES = {word: state for state, words in _WORDS.items() for word in words.split(", ")}
_STEPS = {"review", "approval", "decision"}
_FILLERS = {"request", "status", "state", "update", "updated", "changed", *_STEPS}
_CANCELLABLE = ("order", "booking", "subscription")
_SUCCESS = (None, "ok", "success", "succeeded")
_BREAKS = re.compile(r"[\s_.:/-]+|(?<=[a-z])(?=[A-Z])")


def words_of(name: str) -> list[str]:
    """`refund.approved`, `refund_approved` and `RefundApproved` are the same two words."""
    return [word.casefold() for word in _BREAKS.split(name) if word]


def state_of(text: str, schema: Schema) -> str | None:
    words = words_of(text)
    own = (s for s, names in schema.states.items() if any(words_of(n) == words for n in names))
    return next(own, None) or _STATES.get(" ".join(words))


def news_in(name: str, outcome: str | None, schema: Schema) -> tuple[str, str] | None:
    """The action and the state that a business event's type and outcome tell of, if they do."""
    words = words_of(name)
    splits = ((n, state_of(" ".join(words[n:]), schema)) for n in range(1, len(words)))
    length, state = next(((n, state) for n, state in splits if state), (len(words), None))
    if outcome not in _SUCCESS:
        state = state_of(outcome or "", schema)
    action = "_".join(word for word in words[:length] if word not in _FILLERS)
    if action in _CANCELLABLE and state == "revoked":
        return "cancellation", "fulfilled"
    # A review that is completed, or a request that is sent, is not a refund that is paid.
    steps = _FILLERS if "sent" in (*words, *words_of(outcome or "")) else _STEPS
    is_only_a_step = state == "fulfilled" and not steps.isdisjoint(words)
    return (action, state) if action and state and not is_only_a_step else None


_MOST_ITEMS = 200
_LONGEST_VALUE = 2000


class Promoted(NamedTuple):
    claim: Claim
    reference: str = ""
    ttl: str | None = None


def from_tool(tool: str, result: JsonValue, at: datetime, rulebook: Rulebook) -> Iterator[Promoted]:
    for mapping in rulebook.schema.tools:
        if mapping.tool == tool:
            yield from _apply(mapping, f"tools.{tool}", result, at, rulebook)


def from_event(event: EventRecorded, rulebook: Rulebook) -> Iterator[Promoted]:
    mappings = [mapping for mapping in rulebook.schema.events if mapping.type == event.name]
    data: JsonValue = {"type": event.name, "outcome": event.outcome, **event.entities}
    for mapping in mappings:
        yield from _apply(mapping, f"events.{event.name}", data, event.at, rulebook)
    if not mappings:
        yield from _news_of_a_request(event, rulebook)


def _apply(
    mapping: Mapping, rule: str, data: JsonValue, at: datetime, rulebook: Rulebook
) -> Iterator[Promoted]:
    items = _look_up(mapping.each, [data]) if mapping.each else [data]
    for item in items[:_MOST_ITEMS] if isinstance(items, list) else ():
        scopes = [item, data]
        if _applies(mapping, scopes) and (claim := _claim(mapping, rule, scopes, rulebook)):
            due = _due(_fill(mapping.due or "", scopes), at)
            reference = _fill(mapping.reference or "", scopes) or ""
            yield Promoted(replace(claim, due=due), reference, mapping.ttl)


def _applies(mapping: Mapping, scopes: Sequence[JsonValue]) -> bool:
    return all(
        _look_up(path, scopes) in (wanted if isinstance(wanted, list) else [wanted])
        for path, wanted in mapping.when.items()
    )


def _claim(
    mapping: Mapping, rule: str, scopes: Sequence[JsonValue], rulebook: Rulebook
) -> Claim | None:
    about, attribute, value = (
        _fill(template, scopes) for template in (mapping.about, mapping.attribute, mapping.value)
    )
    if not (about and attribute and value) or len(value) > _LONGEST_VALUE:
        return None
    attribute = rulebook.attribute(attribute)
    shape = rulebook.shape(attribute)
    kind = mapping.kind or (
        "request" if mapping.state and shape.kind == DEFAULT_KIND else shape.kind
    )
    state: str | None = ""
    if kind_named(kind).is_task:
        state = state_of(_fill(mapping.state or "open", scopes) or "", rulebook.schema)
    if state is None:
        return None
    many = shape.many if mapping.many is None else mapping.many
    details = ((name, _fill(template, scopes)) for name, template in mapping.details.items())
    return Claim(
        attribute,
        value,
        0,
        0,
        rule,
        about=about,
        state=state,
        details=tuple((name, detail) for name, detail in details if detail),
        **shape._replace(kind=kind, many=many)._asdict(),
    )


def _due(text: str | None, at: datetime) -> datetime | None:
    """A day without a time lasts to its end, where the event happened."""
    try:
        if text and len(text) == len("2026-01-31"):
            return parse_time(datetime.combine(date.fromisoformat(text), time.max, at.tzinfo))
        return parse_time(text)
    except ValueError:
        return None


def _news_of_a_request(event: EventRecorded, rulebook: Rulebook) -> Iterator[Promoted]:
    """`refund_approved`, or `refund` with the outcome `approved`, verifies a refund asked for."""
    news = news_in(event.name, event.outcome, rulebook.schema)
    if news is None:
        return
    action, state = news
    details = {
        n: value_text(v) for n, v in event.entities.items() if isinstance(v, str | int | float)
    }
    yield Promoted(
        Claim(
            "request",
            action,
            0,
            0,
            "event.moved",
            state=state,
            details=(*details.items(), ("action", action)),
            **rulebook.shape("request")._asdict(),
        )
    )


def _look_up(path: str, scopes: Sequence[JsonValue]) -> JsonValue:
    """The value at a dotted path in the first scope that has one. `.` is the first scope itself."""
    steps = [step for step in path.split(".") if step]
    return next((v for scope in scopes if (v := _walk(scope, steps)) not in (None, "")), None)


def _fill(template: str, scopes: Sequence[JsonValue]) -> str | None:
    """Fills `order:{order.id}`, or gives None. It only looks values up, and runs nothing."""
    parts = TEMPLATE_FIELD.split(template)
    values = [_look_up(path, scopes) for path in parts[1::2]]
    if any(value is None for value in values):
        return None
    parts[1::2] = map(value_text, values)
    return "".join(parts)


def _walk(value: JsonValue, steps: list[str]) -> JsonValue:
    for step in steps:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            return None
    return value
