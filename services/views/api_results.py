"""A message and a fact as the API gives them, and which facts only staff may see."""

from datetime import datetime

import orjson

from afterlog.api.facts import Basis, Counterclaim, Evidence, Fact
from afterlog.api.messages import Message
from afterlog.api.times import from_micros
from afterlog.projections.facts import Interval
from afterlog.projections.rows import Episode, Statement
from afterlog.services.core.dispatch import Caller
from afterlog.services.views.view import View
from afterlog.streams.events import Actor

_ONLY_NAMES = ("value", "details.action")
"""A task keeps the words of whoever first spoke of it."""


def describe_message(episode: Episode) -> Message:
    message = episode.message
    return Message(
        id=episode.id,
        role=episode.role,
        content=message.get("content"),
        at=from_micros(episode.at_us, episode.utc_offset),
        session=episode.session,
        subject=episode.subject,
        recorded_at=from_micros(episode.recorded_us),
        message=message,
    )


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


def is_staff_only(fact: Interval, caller: Caller) -> bool:
    """A key that is bound to a customer is in their hands, and a lesson is about them."""
    if not (caller.subject and fact.kind.is_lesson):
        return False
    authors = {Actor.model_validate_json(each.actor).key for each in fact.statements}
    return not fact.latest.subject.startswith("shared:") and authors != {caller.key}
