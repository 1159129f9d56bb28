"""The `remember`, `retract` and `confirm` calls."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from pydantic import JsonValue

from afterlog.api.facts import Confirm, Fact, FactWrite, Remember, Retract
from afterlog.api.ids import derived_id
from afterlog.api.times import duration_us
from afterlog.api.validation import MAX_VALUE_BYTES, check_json
from afterlog.errors import ConflictError, InvalidInputError, NotFoundError
from afterlog.projections.facts import Interval, present, value_key
from afterlog.projections.facts.retractions import Topic, accepted, judge, place_of, topic_of
from afterlog.projections.facts.values import gives_a_name, name_digest, value_text
from afterlog.projections.kinds import TASK_KINDS, kind_named
from afterlog.projections.rows import Statement
from afterlog.projections.rulebook.rulebook import Rulebook
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.idempotency import append_once
from afterlog.services.core.runtime import rulebook_of
from afterlog.services.masking import mask_json
from afterlog.services.views.api_results import describe_fact, is_staff_only
from afterlog.services.views.reads import Reads
from afterlog.services.views.view import View
from afterlog.streams.events import AnyEvent
from afterlog.streams.events.facts import FactAsserted, FactJudged, Verdict

_AS_GIVEN = {
    "session",
    "attribute",
    "confidence",
    "importance",
    "valid_from",
    "valid_to",
    "state",
    "due",
    "expected_version",
}
_EMAIL = re.compile(r"[^\s@,;<>]+@[\w-]+(?:\.[\w-]+)+")
_PHONE = re.compile(r"\+?[\d\s()./\-\u2010-\u2015]+(?:(?:x|ext\.?|#|转)\s*\d{1,6})?")


class FactWriter:
    def __init__(self, reads: Reads) -> None:
        self._reads = reads
        self._runtime = reads.runtime

    async def remember(self, call: Remember, caller: Caller) -> Fact:
        check_json(call.value, "value", MAX_VALUE_BYTES)
        check_json(call.details, "details", MAX_VALUE_BYTES)
        at, about = call.at or self._runtime.clock.now(), call.about or "user"
        if call.valid_to and call.valid_to <= (call.valid_from or at):
            raise InvalidInputError("valid_to must be later than valid_from, which defaults to now")
        view = await self._view(call, caller)
        rulebook = rulebook_of(self._runtime, self._runtime.live.number, caller.tenant)
        topic = value_key(rulebook.name(about)), rulebook.attribute(call.attribute)
        if call.actor.human:
            _check_typed(topic[1], call.value)
        misnamed = _misnamed(view, call, caller)
        event = FactAsserted(
            tenant=caller.tenant,
            subject=call.whose,
            actor=caller.actor(call.actor),
            id=call.statement_id,
            at=at,
            about=about,
            # A key that is bound to a subject is in that customer's hands.
            source=call.source or ("user" if caller.subject else "application"),
            ttl_us=duration_us(call.ttl) if call.ttl else None,
            renames=misnamed and name_digest(call.statement_id, misnamed.latest.value),
            **call.model_dump(include=_AS_GIVEN),
            **_shape(call, _latest_on(view, topic), rulebook),
            **self._masked(call),
        )
        fact = await self._write(call, caller, view, topic, [event], call.statement_id)
        if misnamed is None or misnamed.id == fact.id:
            return fact
        # Only now, since the write may have lost to another.
        write_id = derived_id("", call.write_id, "renames")
        old = Retract.of(actor=call.actor, subject=call.whose, id=misnamed.id, write_id=write_id)
        await self.retract(old, caller)
        return await self._write(old, caller, view, topic, [], call.statement_id)

    async def retract(self, call: Retract, caller: Caller) -> Fact:
        view = await self._view(call, caller)
        fact = _named(view, call.id, call, caller)
        if call.undo:
            return await self._undo(call, caller, view, fact)
        # One that a bulk correction took is retracted again, so that it stays so after an undo.
        if fact.retraction and fact.retraction.verdict == "retraction":
            return self._describe(fact, view)
        return await self._judge(call, caller, view, fact, "retraction")

    async def confirm(self, call: Confirm, caller: Caller) -> Fact:
        view = await self._view(call, caller)
        fact = _named(view, call.id, call, caller)
        if (fact.retraction or fact.ended_us is not None) and not _logged(view, call):
            how = "retracted" if fact.retraction else "superseded"
            raise ConflictError(f"Fact {call.id} has been {how}. To state it again, use remember.")
        return await self._judge(call, caller, view, fact, "confirmation")

    async def _judge(
        self, call: Retract | Confirm, caller: Caller, view: View, fact: Interval, verdict: Verdict
    ) -> Fact:
        now, actor = self._runtime.clock.now(), caller.actor(call.actor)
        said = [*fact.statements, *(_struck_with(fact, view) if verdict == "retraction" else ())]
        events = judge(said, verdict, call.statement_id, now, actor, call.expected_version)
        return await self._write_verdict(call, caller, view, fact, events)

    async def _undo(self, call: Retract, caller: Caller, view: View, fact: Interval) -> Fact:
        """An assertion is retracted by itself, and a verdict is withdrawn."""
        if _logged(view, call):
            return self._describe(fact, view)
        last = _last_write(fact)
        said = [last]
        if last.verdict:
            judged = {s.covers for s in view.statements if s.id == last.id}
            said = [s for s in fact.statements if s.evidence_id in judged]
        now, actor = self._runtime.clock.now(), caller.actor(call.actor)
        events = judge(said, "retraction", call.statement_id, now, actor, call.expected_version)
        if last.verdict:
            events = [event.model_copy(update={"undoes": last.id}) for event in events]
        return await self._write_verdict(call, caller, view, fact, events)

    async def _write_verdict(
        self,
        call: Retract | Confirm,
        caller: Caller,
        view: View,
        fact: Interval,
        events: Sequence[FactJudged],
    ) -> Fact:
        logged = (await self._reads.link_group(call.whose, caller)).as_logged(events)
        return await self._write(call, caller, view, topic_of(fact.latest), logged, call.id)

    async def _write(
        self,
        call: FactWrite,
        caller: Caller,
        view: View,
        topic: Topic,
        events: Sequence[AnyEvent],
        fact_id: str,
    ) -> Fact:
        """The log's order decides between two writers, so the answer is read back from it."""
        expected = call.expected_version
        if expected is not None and not _logged(view, call):
            _require_version(view, topic, expected)
        if events:
            await append_once(self._runtime, events, call.write_id)
        view = await self._view(call, caller)
        if expected is not None and all(
            s.id != call.statement_id for s in accepted(view.statements)[0]
        ):
            _require_version(view, topic, expected)
        fact = _holding(view, fact_id)
        if fact is None:
            raise NotFoundError("The fact was logged, but has been erased since.")
        return self._describe(fact, view)

    async def _view(self, call: FactWrite, caller: Caller) -> View:
        return (await self._reads.link_group(call.whose, caller)).view

    def _describe(self, fact: Interval, view: View) -> Fact:
        return describe_fact(fact, view, present(view.statements, self._runtime.clock.micros()))

    def _masked(self, call: Remember) -> dict[str, Any]:
        """The value goes under its attribute's name, which may say that it is a secret."""
        mask = mask_json if self._runtime.settings.mask_secrets else dict
        value = mask({call.attribute: call.value})[call.attribute]
        return {"value": value, **mask({"details": call.details, "reference": call.reference})}


def _shape(call: Remember, earlier: Statement | None, rulebook: Rulebook) -> dict[str, Any]:
    """What neither the call nor the rules say of an attribute is as it was before."""
    attribute, many = rulebook.attribute(call.attribute), call.many
    inherited = None if rulebook.knows(attribute) else earlier
    kind = call.kind or (inherited.kind if inherited else None)
    if many is None and earlier and earlier.many != rulebook.shape(attribute).many:
        many = earlier.many
    if (call.state or call.due) and not kind_named(kind or rulebook.shape(attribute).kind).is_task:
        kinds = " or ".join(f'kind="{name}"' for name in TASK_KINDS)
        raise InvalidInputError(f"state and due need {kinds}")
    return {"kind": kind, "many": many}


def _require_version(view: View, topic: Topic, expected: int) -> None:
    version = accepted(view.statements)[1].get(topic, 0)
    if version != expected:
        raise ConflictError(
            f"expected_version is {expected}, and the attribute is at version {version}. "
            "Nothing was changed: read the fact again, and decide anew."
        )


def _struck_with(fact: Interval, view: View) -> list[Statement]:
    """The same, as a bulk correction retracted it. An undo must not bring the fact back by that."""
    said = topic_of(fact.latest), value_key(fact.latest.value)
    struck = (f for f in view.facts if f.retraction and f.retraction.verdict != "retraction")
    twins = (f for f in struck if (topic_of(f.latest), value_key(f.latest.value)) == said)
    return [statement for twin in twins if twin is not fact for statement in twin.statements]


def _logged(view: View, call: FactWrite) -> bool:
    return any(statement.id == call.statement_id for statement in view.statements)


def _named(view: View, fact_id: str, call: FactWrite, caller: Caller) -> Interval:
    fact = _holding(view, fact_id)
    if fact is None or is_staff_only(fact, caller):
        raise NotFoundError(f"{call.whose} has no fact with the id {fact_id}.")
    return fact


def _misnamed(view: View, call: Remember, caller: Caller) -> Interval | None:
    if call.renames is None:
        return None
    fact = _named(view, call.renames, call, caller)
    if not (gives_a_name(fact.latest) and isinstance(call.value, str)):
        raise InvalidInputError(
            "renames is for a fact that names a person or a thing, such as a sister or an "
            "order_id, and the new value must be a string"
        )
    if call.source == "assistant":
        raise InvalidInputError("renames is only for the application's or the user's writes")
    return fact


def _last_write(fact: Interval) -> Statement:
    if fact.retraction and fact.retraction.verdict != "retraction":
        raise ConflictError(f"A bulk correction retracted fact {fact.id}. Undo that correction.")
    asserted = (s for s in fact.statements if s.rule == "remember")
    last = fact.retraction or max(
        filter(None, [fact.confirmation, *asserted]), key=place_of, default=None
    )
    if last is None:
        raise ConflictError(f"Fact {fact.id} has no confirm, retract or remember to undo.")
    if last.renames:
        raise ConflictError(f"Fact {fact.id} renamed another. To go back, rename it again.")
    return last


def _holding(view: View, statement_id: str) -> Interval | None:
    holders = [f for f in view.facts if any(s.id == statement_id for s in f.statements)]
    return min(holders, key=lambda fact: fact.id != statement_id, default=None)


def _latest_on(view: View, topic: Topic) -> Statement | None:
    """How a model or a customer shaped an attribute does not bind the application's next write."""
    on_topic = (s for s in reversed(view.statements) if s.attribute == topic[1])
    binding = (s for s in on_topic if s.rule != "remember" or s.source == "application")
    return next((s for s in binding if s.states_a_value and topic_of(s) == topic), None)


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


def _check_typed(attribute: str, value: JsonValue) -> None:
    """For what a person has typed. An application's own values may be of any form."""
    fits, form = _FORMS.get(attribute, (None, ""))
    if fits and not isinstance(value, dict | list) and not fits(value_key(value_text(value))):
        raise InvalidInputError(f"The value of {attribute} must be {form}.")
