"""Puts a fact as callers see it."""

from datetime import datetime

import orjson

from afterlog.projections.facts import Interval
from afterlog.projections.facts.interval import Basis
from afterlog.projections.rows import Statement
from afterlog.services.api.facts import Counterclaim, Evidence, Fact
from afterlog.services.retrieval.view import View
from afterlog.streams.times import from_micros

_ONLY_NAMES = ("value", "details.action")
"""A task keeps the words of whoever first spoke of it."""


def describe_fact(fact: Interval, view: View, moment_us: int) -> Fact:
    latest, deciding, claim = fact.latest, fact.deciding(moment_us), fact.claim(moment_us)
    parts = fact.parts(moment_us)
    status, offset = fact.status(moment_us), fact.statements[0].utc_offset
    may_be_renewed = fact.ended_us is None and deciding.valid_to_us is None and status != "expired"

    def time(micros: int | None) -> datetime | None:
        return None if micros is None else from_micros(micros, offset)

    return Fact(
        id=fact.id,
        subject=latest.subject,
        about=latest.about,
        attribute=latest.attribute,
        value=orjson.loads(latest.value_json) if latest.value_json else latest.value,
        kind=latest.kind,
        status=status,
        source=deciding.source,
        basis=_basis(fact, parts, moment_us),
        sources={part: statement.source for part, statement in parts.items()},
        verified_at=time(deciding.at_us if deciding.verified else None),
        claim=claim
        and Counterclaim(value=claim.state or claim.value, evidence=_evidence(claim, view)),
        confidence=fact.confidence,
        importance=fact.importance,
        valid_from=from_micros(fact.valid_from_us, offset),
        valid_to=None if may_be_renewed else time(fact.valid_to_us),
        expires_at=time(fact.expires_us) if may_be_renewed else None,
        recorded_at=from_micros(fact.first_recorded.recorded_us),
        evidence=[_evidence(statement, view) for statement in fact.statements],
        state=fact.state(moment_us) or None,
        due=time(fact.due_us(moment_us)),
        details=fact.details(moment_us),
        reference=fact.reference or None,
        contradicts=[rival.id for rival in fact.contested(moment_us)],
        version=fact.version,
    )


def _basis(fact: Interval, parts: dict[str, Statement], moment_us: int) -> Basis:
    """Whoever acts on a verified fact takes its amount and date to be verified too."""
    basis = fact.basis(moment_us)
    said = [by for part, by in parts.items() if not by.verified and part not in _ONLY_NAMES]
    if basis != "verified" or not said:
        return basis
    if fact.confirmation and all(by.at_us <= fact.confirmation.at_us for by in said):
        return "confirmed"
    return "inferred" if any(by.source == "llm" for by in said) else "stated"


def _evidence(statement: Statement, view: View) -> Evidence:
    episode = view.episode_by_id.get(statement.message_id)
    start, end = (statement.span_start, statement.span_end) if episode else (None, None)
    return Evidence(
        id=statement.evidence_id,
        source=statement.source,
        at=from_micros(statement.at_us, statement.utc_offset),
        session=(episode.session if episode else statement.session) or None,
        start=start,
        end=end,
        quote=episode.text[start:end] if episode else None,
        rule=statement.rule,
        rule_version=statement.rule_version,
    )
