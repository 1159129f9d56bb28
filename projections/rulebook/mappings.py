"""Promotes parts of a tool's result, or of a business event, to facts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, time
from typing import NamedTuple

from pydantic import JsonValue

from afterlog.projections.extraction.model import Claim
from afterlog.projections.facts.kinds import TASK_KINDS
from afterlog.projections.facts.values import value_text
from afterlog.projections.rulebook.rulebook import Rulebook
from afterlog.projections.rulebook.schema import Mapping
from afterlog.projections.rulebook.states import news_in, state_of
from afterlog.projections.rulebook.templates import fill, look_up
from afterlog.streams.events.facts import EventRecorded
from afterlog.streams.times import parse_time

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
    items = look_up(mapping.each, [data]) if mapping.each else [data]
    for item in items[:_MOST_ITEMS] if isinstance(items, list) else ():
        scopes = [item, data]
        if _applies(mapping, scopes) and (claim := _claim(mapping, rule, scopes, rulebook)):
            due = _due(fill(mapping.due or "", scopes), at)
            reference = fill(mapping.reference or "", scopes) or ""
            yield Promoted(replace(claim, due=due), reference, mapping.ttl)


def _applies(mapping: Mapping, scopes: Sequence[JsonValue]) -> bool:
    return all(
        look_up(path, scopes) in (wanted if isinstance(wanted, list) else [wanted])
        for path, wanted in mapping.when.items()
    )


def _claim(
    mapping: Mapping, rule: str, scopes: Sequence[JsonValue], rulebook: Rulebook
) -> Claim | None:
    about, attribute, value = (
        fill(template, scopes) for template in (mapping.about, mapping.attribute, mapping.value)
    )
    if not (about and attribute and value) or len(value) > _LONGEST_VALUE:
        return None
    attribute = rulebook.attribute(attribute)
    shape = rulebook.shape(attribute)
    kind = mapping.kind or ("request" if mapping.state and shape.kind == "profile" else shape.kind)
    state: str | None = ""
    if kind in TASK_KINDS:
        state = state_of(fill(mapping.state or "open", scopes) or "", rulebook.schema)
    if state is None:
        return None
    many = shape.many if mapping.many is None else mapping.many
    details = ((name, fill(template, scopes)) for name, template in mapping.details.items())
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
