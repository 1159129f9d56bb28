"""What the calls on facts share: a fact as callers see it, checks on a write, and verdicts."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime

import orjson
from pydantic import JsonValue

from afterlog.api.facts import Basis, Counterclaim, Evidence, Fact
from afterlog.api.times import from_micros
from afterlog.errors import InvalidInputError
from afterlog.projections.facts import Interval
from afterlog.projections.facts.retractions import named_value
from afterlog.projections.facts.values import value_key, value_text
from afterlog.projections.rows import Statement
from afterlog.services.core.dispatch import Caller
from afterlog.services.views.view import View
from afterlog.streams.events import Actor
from afterlog.streams.events.facts import Covered, FactJudged, Verdict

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


# What is refused of a person's write: a value of the wrong form, and the staff's lessons.


_EMAIL = re.compile(r"[^\s@,;<>]+@[\w-]+(?:\.[\w-]+)+")
_PHONE = re.compile(r"\+?[\d\s()./\-\u2010-\u2015]+(?:(?:x|ext\.?|#|转)\s*\d{1,6})?")


def _is_phone(text: str) -> bool:
    return bool(_PHONE.fullmatch(text)) and 5 <= sum(map(str.isdigit, text)) <= 21


def _has_a_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _is_a_code(text: str) -> bool:
    """Words with no digit among them are a remark."""
    return _has_a_digit(text) or (" " not in text and any(map(str.isalpha, text)))


_FORMS: dict[str, tuple[Callable[[str], object], str]] = {
    "email": (_EMAIL.fullmatch, "an e-mail address, such as mei@example.com"),
    "phone": (_is_phone, "a phone number, such as +44 20 7946 0958"),
    "age": (re.compile(r"1?\d{1,2}(?:\.\d+)?(?: ?[^\W\d][^\d]*)?").fullmatch, "an age in digits"),
    **dict.fromkeys(
        ("budget", "budget_per_person", "birthday", "postcode"),
        (_has_a_digit, "written with digits"),
    ),
    **dict.fromkeys(
        ("order_id", "ticket_id", "tracking_id", "account_id"),
        (_is_a_code, "an id, such as A-1234"),
    ),
}


def check_typed(attribute: str, value: JsonValue) -> None:
    """For what a person has typed. An application's own values may be of any form."""
    fits, form = _FORMS.get(attribute, (None, ""))
    if fits and not isinstance(value, dict | list) and not fits(value_key(value_text(value))):
        raise InvalidInputError(f"The value of {attribute} must be {form}.")


def is_staff_only(fact: Interval, caller: Caller) -> bool:
    """A key that is bound to a customer is in their hands, and a lesson is about them."""
    if not (caller.subject and fact.kind.is_lesson):
        return False
    authors = {Actor.model_validate_json(each.actor).key for each in fact.statements}
    return not fact.latest.subject.startswith("shared:") and authors != {caller.key}


_COVERED_PER_EVENT = 8  # A value may take 64 KiB, and a record 900.


def judge(
    statements: Iterable[Statement],
    verdict: Verdict,
    write_id: str,
    at: datetime,
    actor: Actor,
    expected_version: int | None = None,
) -> list[FactJudged]:
    """Append them together. Each is sealed under the session of the evidence that it repeats."""
    sessions: dict[str, list[Statement]] = defaultdict(list)
    for statement in statements:
        sessions[statement.session].append(statement)
    runs = [
        said[start : start + _COVERED_PER_EVENT]
        for said in sessions.values()
        for start in range(0, len(said), _COVERED_PER_EVENT)
    ]
    return [
        FactJudged(
            tenant=run[0].tenant,
            subject=run[0].subject,
            session=run[0].session or None,
            actor=actor,
            id=write_id,
            part=part,
            at=at,
            verdict=verdict,
            covers=[_covered(statement) for statement in run],
            expected_version=expected_version,
        )
        for part, run in enumerate(runs)
    ]


def _covered(statement: Statement) -> Covered:
    return Covered(
        evidence=statement.evidence_id,
        about=statement.about,
        attribute=statement.attribute,
        value=named_value(statement),
        kind=statement.kind,
        start=statement.span_start,
        end=statement.span_end,
    )
