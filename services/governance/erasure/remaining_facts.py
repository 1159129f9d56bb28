"""What must be logged beside an erasure, so that the facts that are left stay right."""

from datetime import datetime

import orjson

from afterlog.api.facts import Speaker
from afterlog.api.ids import FACT_PREFIX, derived_id
from afterlog.api.times import from_micros, to_micros
from afterlog.projections.facts import Interval, present
from afterlog.projections.facts.fact import takes_effect_us
from afterlog.projections.facts.retractions import judge, place_of
from afterlog.projections.rows import Statement
from afterlog.services.views.view import View
from afterlog.streams.events import Actor, AnyEvent
from afterlog.streams.events.facts import Covered, FactAsserted, FactJudged


def doubts(
    before: View, after: View, erasure_id: str, now: datetime, actor: Actor
) -> list[AnyEvent]:
    """Makes each fact wait for confirmation that only holds because its successor is erased.

    One that had been taken back, with nothing in its place, is retracted besides.

    `after` is the view without the erased rows. The same `erasure_id` gives the same ids.
    """
    moment = present(before.statements, to_micros(now))
    was = {place_of(s): fact for fact in before.facts for s in fact.statements}
    events: list[AnyEvent] = []
    for fact in after.facts:
        old = was.get(place_of(fact.statements[-1]))
        if old and fact.status(moment) == "active" and _comes_back(old, fact, moment):
            since = max(takes_effect_us(fact.statements[-1]), old.ended_us or old.valid_from_us)
            if fact.is_task:
                since = max(since, takes_effect_us(old.statements[-1]))
            if fact.confirmation:
                since = max(since, fact.confirmation.at_us)
            doubt_id = derived_id(FACT_PREFIX, erasure_id, "doubt", fact.id)
            events += judge(fact.statements, "doubt", doubt_id, from_micros(since), actor)
            if _was_taken_back(old, moment):
                again = derived_id(FACT_PREFIX, erasure_id, "retraction", fact.id)
                events += judge(fact.statements, "retraction", again, now, actor)
    return events


def keepsakes(
    before: View, after: View, erasure_id: str, now: datetime, actor: Actor
) -> list[AnyEvent]:
    """Asserts again, in no session, what was asserted or confirmed and would go with the rest.

    It does so for each agent version that vouched for it, and in that actor's name, so that a bulk
    correction still finds it. `actor` stands in where no agent is named.
    """
    moment = present(before.statements, to_micros(now))
    left = {place_of(statement) for statement in after.statements}
    events: list[AnyEvent] = []
    for fact in before.facts:
        vouchers = [s for s in fact.statements if s.source == "application"]
        vouchers += filter(None, [fact.confirmation])
        lost = vouchers and place_of(vouchers[-1]) not in left
        upcoming = fact.status(moment) == "pending" and fact.waits_from_us is None
        if lost and (fact.status(moment) == "active" or upcoming):
            at_us = max(voucher.at_us for voucher in vouchers)
            authors = (Actor.model_validate_json(voucher.actor) for voucher in vouchers)
            by_agent = {(a.agent or "", a.version or ""): a if a.agent else actor for a in authors}
            for names, author in by_agent.items():
                keepsake_id = derived_id(FACT_PREFIX, erasure_id, "keepsake", fact.id, *names)
                events += _assertions(fact, keepsake_id, at_us, moment, author)
    return events


def _comes_back(old: Interval, new: Interval, moment_us: int) -> bool:
    if old.status(moment_us) != "active":
        return True
    return old.deciding(moment_us).state != new.deciding(moment_us).state


def _was_taken_back(fact: Interval, moment_us: int) -> bool:
    """A bulk correction does not count, since it can be undone."""
    if fact.retraction:
        return fact.retraction.verdict == "retraction"
    return fact.status(moment_us) == "superseded" and bool(fact.ended_by and fact.ended_by.ends)


def _assertions(
    fact: Interval, fact_id: str, at_us: int, moment_us: int, actor: Actor
) -> list[AnyEvent]:
    """One for each source of its parts, so that what was only said does not become verified."""
    latest, deciding, due = fact.latest, fact.deciding(moment_us), fact.due_us(moment_us)
    offset, end = latest.utc_offset, deciding.valid_to_us
    whole = FactAsserted(
        tenant=latest.tenant,
        subject=latest.subject,
        actor=actor,
        id=fact_id,
        at=from_micros(max(at_us, deciding.at_us), offset),
        about=latest.about,
        attribute=latest.attribute,
        value=orjson.loads(latest.value_json) if latest.value_json else latest.value,
        confidence=fact.confidence,
        kind=latest.kind,
        many=latest.many,
        importance=fact.importance,
        valid_from=from_micros(
            deciding.valid_from_us if fact.is_task else fact.valid_from_us, offset
        ),
        valid_to=None if end is None else from_micros(end, offset),
        ttl_us=deciding.ttl_us,
        state=deciding.state or None,
    )
    whose = {part: _speaker(by) for part, by in fact.parts(moment_us).items()}
    details, main = fact.details(moment_us), _speaker(deciding)
    events: list[AnyEvent] = []
    for speaker in [*sorted(set(whose.values()) - {main}), main]:
        # The action is how the assertions find one another.
        named = (n for n in details if n == "action" or whose[f"details.{n}"] == speaker)
        own = {
            "id": fact_id if speaker == main else derived_id(FACT_PREFIX, fact_id, speaker),
            "source": speaker,
            "details": {name: details[name] for name in named},
            "due": from_micros(due, offset) if due and whose["due"] == speaker else None,
            "reference": fact.reference if whose.get("reference") == speaker else None,
        }
        events.append(whole.model_copy(update=own))
    if fact.confirmation and main != "application":
        covered = Covered(
            evidence=fact_id,
            **whole.model_dump(include={"about", "attribute"}),
            value=latest.value,
            kind=latest.kind,
        )
        events.append(
            FactJudged(
                **whole.model_dump(include={"tenant", "subject", "actor", "at"}),
                id=derived_id(FACT_PREFIX, fact_id, "confirmation"),
                verdict="confirmation",
                covers=[covered],
            )
        )
    return events


def _speaker(statement: Statement) -> Speaker:
    if statement.verified:
        return "application"
    return "user" if statement.source == "user" else "assistant"
