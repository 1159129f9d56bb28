"""Makes statements from what the rules read, and from what the application says."""

from typing import Any

import orjson
from pydantic import JsonValue

from afterlog.projections.extraction.model import Claim
from afterlog.projections.rows import Episode, Statement
from afterlog.streams.events.facts import FactAsserted, FactRetracted
from afterlog.streams.ids import FACT_PREFIX, derived_id
from afterlog.streams.times import to_micros, utc_offset_of


def value_text(value: JsonValue) -> str:
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def extracted(origin: dict[str, Any], n: int, episode: Episode, claim: Claim) -> Statement:
    # The id rests on what was said and not on the rule, so it is the same in every generation.
    said = (episode.subject_hash, episode.id, claim.about, claim.attribute, claim.value)
    return Statement(
        **origin,
        n=n,
        id=derived_id(FACT_PREFIX, *said),
        about=claim.about,
        attribute=claim.attribute,
        value=claim.value,
        at_us=episode.at_us,
        utc_offset=episode.utc_offset,
        valid_from_us=episode.at_us,
        kind=claim.kind,
        source=episode.role,
        rule=claim.rule,
        many=claim.many,
        confidence=claim.confidence,
        importance=claim.importance,
        message_id=episode.id,
        span_start=claim.start,
        span_end=claim.end,
    )


def assertion(origin: dict[str, Any], event: FactAsserted) -> Statement:
    return Statement(
        **origin,
        n=0,
        id=event.id,
        about=event.about,
        attribute=event.attribute,
        value=value_text(event.value),
        value_json="" if isinstance(event.value, str) else value_text(event.value),
        at_us=to_micros(event.at),
        utc_offset=utc_offset_of(event.valid_from or event.at),
        valid_from_us=to_micros(event.valid_from or event.at),
        valid_to_us=to_micros(event.valid_to) if event.valid_to else None,
        kind=event.kind,
        many=event.many,
        confidence=event.confidence,
        importance=event.importance,
    )


def retraction(origin: dict[str, Any], event: FactRetracted) -> Statement:
    return Statement(
        **origin,
        n=0,
        id=event.id,
        about=event.about,
        attribute=event.attribute,
        value=event.value,
        at_us=to_micros(event.at),
        utc_offset=utc_offset_of(event.at),
        valid_from_us=to_micros(event.at),
        retracts=event.evidence[0],
    )
