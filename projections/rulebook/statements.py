"""Makes statements from what the rules read, and from what the application says."""

from datetime import datetime
from typing import Any, NamedTuple

import orjson

from afterlog.api.ids import FACT_PREFIX, derived_id
from afterlog.api.times import duration_us, to_micros, utc_offset_of
from afterlog.projections.extraction.model import Claim
from afterlog.projections.facts.values import value_text
from afterlog.projections.kinds import kind_named, kind_of
from afterlog.projections.rows import Episode, Statement
from afterlog.projections.rulebook.mappings import Promoted
from afterlog.projections.rulebook.reading import WANTS
from afterlog.projections.rulebook.rulebook import Rulebook, Shape, must_be_confirmed
from afterlog.streams.events.facts import FactAsserted, FactJudged

Origin = dict[str, Any]

AGAINST_A_WISH = ["dislikes", "avoids", "allergy"]


class Said(NamedTuple):
    """The turn that a claim is from."""

    id: str
    role: str
    at_us: int
    utc_offset: int

    @classmethod
    def of(cls, turn_id: str, role: str, at: datetime) -> "Said":
        return cls(turn_id, role, to_micros(at), utc_offset_of(at))


def extracted(origin: Origin, episode: Said, claim: Claim, rulebook: Rulebook) -> Statement:
    statement = _of_claim(origin, episode, claim, rulebook, episode.role)
    is_explicit = statement.ends or claim.rule.endswith(".confirmed")
    statement.held = claim.unsure or must_be_confirmed(statement.kind, is_explicit, rulebook)
    if claim.attribute == WANTS:
        statement.implied, statement.opposes = True, AGAINST_A_WISH
    elif episode.role == "assistant" and kind_of(claim).is_task and not kind_of(claim).is_promise:
        statement.implied = True
    return statement


def promoted(origin: Origin, episode: Episode, found: Promoted, rulebook: Rulebook) -> Statement:
    source = "event" if episode.kind == "event" else "tool"
    statement = _of_claim(origin, episode, found.claim, rulebook, source)
    statement.reference = found.reference
    if found.ttl:
        statement.ttl_us = duration_us(found.ttl)
    # The value itself is the quote where the result spells it, and else all of the result is.
    start = episode.text.find(found.claim.value) if source == "tool" else -1
    statement.span_start = max(start, 0)
    statement.span_end = len(episode.text) if start < 0 else start + len(found.claim.value)
    return statement


def _of_claim(
    origin: Origin, episode: Said | Episode, claim: Claim, rulebook: Rulebook, source: str
) -> Statement:
    shape = Shape(claim.kind, claim.importance, claim.many, claim.opposes)
    if source in ("user", "assistant"):
        shape = rulebook.shape(claim.attribute, shape)
    about, value = rulebook.name(claim.about), rulebook.name(claim.value)
    state = (claim.state or "open") if kind_of(shape).is_task else ""
    return Statement(
        **origin,
        n=0,
        # The id rests on what was said and not on the rule, so it is the same in every generation.
        id=derived_id(
            FACT_PREFIX, origin["subject_hash"], episode.id, about, claim.attribute, value
        ),
        about=about,
        attribute=claim.attribute,
        value=value,
        at_us=episode.at_us,
        utc_offset=episode.utc_offset,
        valid_from_us=to_micros(claim.valid_from) if claim.valid_from else episode.at_us,
        ttl_us=rulebook.ttl_us(claim.attribute, shape.kind, state),
        kind=shape.kind,
        source=source,
        rule=claim.rule,
        rule_version=rulebook.version,
        many=shape.many,
        opposes=[shape.opposes] if shape.opposes else [],
        confidence=claim.confidence,
        importance=shape.importance,
        correction=claim.correction,
        ends=claim.ends,
        implied=claim.rule.endswith(".moved"),
        state=state,
        due_us=to_micros(claim.due) if claim.due else None,
        details=_json(dict(claim.details)),
        message_id=episode.id,
        span_start=claim.start,
        span_end=claim.end,
    )


def assertion(origin: Origin, event: FactAsserted, rulebook: Rulebook) -> Statement:
    attribute, start = rulebook.attribute(event.attribute), event.valid_from or event.at
    shape = rulebook.shape(attribute)
    kind, value = event.kind or shape.kind, event.value
    state = (event.state or "open") if kind_named(kind).is_task else ""
    return Statement(
        **origin,
        n=0,
        id=event.id,
        about=rulebook.name(event.about),
        attribute=attribute,
        value=rulebook.name(value) if isinstance(value, str) else value_text(value),
        value_json="" if isinstance(value, str) else value_text(value),
        at_us=to_micros(event.at),
        utc_offset=utc_offset_of(event.due or start),
        valid_from_us=to_micros(start),
        valid_to_us=to_micros(event.valid_to) if event.valid_to else None,
        ttl_us=rulebook.ttl_us(attribute, kind, state) if event.ttl_us is None else event.ttl_us,
        kind=kind,
        source=event.source,
        held=event.source != "application" and must_be_confirmed(kind, False, rulebook),
        correction=event.source == "user",
        rule="remember",
        rule_version=rulebook.version,
        many=(shape.many or kind_named(kind).is_lesson) if event.many is None else event.many,
        opposes=[shape.opposes] if shape.opposes else [],
        confidence=event.confidence,
        importance=event.importance or shape.importance,
        state=state,
        due_us=to_micros(event.due) if event.due else None,
        details=_json(event.details),
        reference=event.reference or "",
        covers=event.renames or "",
        expected_version=event.expected_version,
    )


def verdicts(origin: Origin, event: FactJudged, rulebook: Rulebook) -> list[Statement]:
    """One for each piece of evidence, so that forgetting one leaves the verdict on the rest."""
    return [
        Statement(
            **origin,
            n=0,
            id=event.id,
            about=rulebook.name(covered.about),
            attribute=rulebook.attribute(covered.attribute),
            value=rulebook.name(covered.value),
            at_us=to_micros(event.at),
            utc_offset=utc_offset_of(event.at),
            valid_from_us=to_micros(event.at),
            kind=covered.kind,
            verdict="withdrawal" if event.undoes else event.verdict,
            reference=event.undoes or "",
            covers=covered.evidence,
            expected_version=event.expected_version,
            span_start=covered.start,
            span_end=covered.end,
            sources=[covered.evidence],
        )
        for covered in event.covers
    ]


def _json(details: dict[str, str]) -> str:
    return orjson.dumps(details).decode() if details else ""
