"""A fact: one value holding for one stretch of time, with all that was said of it."""

from dataclasses import dataclass, field

import orjson

from afterlog.api.facts import Basis, Status
from afterlog.projections.facts.values import mentions, value_key
from afterlog.projections.kinds import UNSETTLED_STATES, FactKind, kind_of
from afterlog.projections.rows import Statement

_SUMS = ("amount", "currency")
"""Only a system's own word for these verifies them. The same digits may be anything else."""


def takes_effect_us(statement: Statement) -> int:
    """Its place in the history.

    The application may fill in the past. What a person says is their word on the present, even
    where they add since when.
    """
    if statement.source == "application":
        return statement.valid_from_us
    return max(statement.at_us, statement.valid_from_us)


@dataclass(slots=True, eq=False)
class Interval:
    valid_from_us: int
    statements: list[Statement] = field(default_factory=list)
    """All that said so, earliest first."""
    ended_us: int | None = None
    """When something else took its place, or it was said to have ended."""
    waits_from_us: int | None = None
    """From when it needs confirming."""
    retraction: Statement | None = None
    confirmation: Statement | None = None
    ended_by: Statement | None = None
    contradicts: list["Interval"] = field(default_factory=list, repr=False)
    """The facts that it would replace, were it confirmed."""
    challengers: list["Interval"] = field(default_factory=list, repr=False)
    replaces: list["Interval"] = field(default_factory=list, repr=False)
    version: int = 0
    """How often the application has written to the attribute."""
    _last_verified: Statement | None = None

    def add(self, statement: Statement) -> None:
        self.statements.append(statement)
        if statement.verified:
            self._last_verified = statement

    @property
    def first_recorded(self) -> Statement:
        """It gives the fact its id, which so stays the same as evidence is added."""
        return min(self.statements, key=lambda statement: (statement.seq, statement.n))

    @property
    def id(self) -> str:
        return self.first_recorded.id

    @property
    def latest(self) -> Statement:
        """What it is worded by: the last verified statement, or the last, or a task's first."""
        if self.is_task:
            return next((s for s in self.statements if not s.implied), self.statements[0])
        return self._last_word

    @property
    def kind(self) -> FactKind:
        return kind_of(self.latest)

    @property
    def is_task(self) -> bool:
        """A request or a commitment, which has a state."""
        return kind_of(self.statements[0]).is_task

    @property
    def confidence(self) -> float:
        return 1.0 if self.confirmation else max(s.confidence for s in self.statements)

    @property
    def importance(self) -> int:
        return max(statement.importance for statement in self.statements)

    @property
    def expires_us(self) -> int | None:
        """Its own end if it was given one, or else its time to live after the latest evidence."""
        deciding = self._last_word
        if deciding.valid_to_us is not None or not deciding.ttl_us:
            return deciding.valid_to_us
        evidence = filter(None, (self.statements[-1], self.confirmation))
        return max(max(s.at_us, s.valid_from_us) for s in evidence) + deciding.ttl_us

    @property
    def valid_to_us(self) -> int | None:
        ends = [end for end in (self.ended_us, self.expires_us) if end is not None]
        return min(ends, default=None)

    def status(self, moment_us: int) -> Status:
        if self.retraction:
            return "retracted"
        end = self.valid_to_us
        if end is not None and end <= moment_us:
            return "superseded" if end == self.ended_us else "expired"
        if moment_us < self.valid_from_us or self._waits(moment_us):
            return "pending"
        return "active"

    def is_question(self, moment_us: int) -> bool:
        """Whether an agent should ask about it. A claim against a verified state is only shown."""
        return (
            self._waits(moment_us)
            and self.status(moment_us) == "pending"
            and not any(rival.claim(moment_us) is self.latest for rival in self.contradicts)
        )

    def contested(self, moment_us: int) -> list["Interval"]:
        """The facts that hold, and that it contradicts while it is pending."""
        pending = self.status(moment_us) == "pending"
        return [r for r in self.contradicts if pending and r.status(moment_us) == "active"]

    def deciding(self, moment_us: int) -> Statement:
        """The statement on whose word it stands as it does."""
        if takes_effect_us(self.statements[-1]) <= moment_us:
            return self._last_word
        return _deciding(self._said_by(moment_us))

    def basis(self, moment_us: int) -> Basis:
        deciding = self.deciding(moment_us)
        if deciding.verified:
            return "verified"
        if self.confirmation:
            return "confirmed"
        inferred = deciding.source == "llm" or (deciding.implied and not self.is_task)
        return "inferred" if inferred else "stated"

    def state(self, moment_us: int) -> str:
        """Empty unless it is a task. One that is unsettled past its date is overdue."""
        state, due = self.deciding(moment_us).state, self.due_us(moment_us)
        late = state in UNSETTLED_STATES and due is not None and due < moment_us
        return "overdue" if late else state

    def due_us(self, moment_us: int) -> int | None:
        dated = [s for s in self._said_by(moment_us) if s.due_us is not None]
        return _deciding(dated).due_us if dated else None

    def details(self, moment_us: int) -> dict[str, str]:
        """Later details replace earlier ones, and verified ones replace the rest."""
        merged: dict[str, str] = {}
        for statement in sorted(self._said_by(moment_us), key=lambda s: s.verified):
            merged |= orjson.loads(statement.details or "{}")
        renaming = self.renaming(moment_us)
        return merged | {"recorded_as": renaming.value} if renaming else merged

    def parts(self, moment_us: int) -> dict[str, Statement]:
        """On whose word each part stands: value, state, due, reference and `details.NAME`.

        A task merges what the customer, the agent and the application each say of it.
        """
        said = self._said_by(moment_us)
        verified = [s for s in said if s.verified]
        known = value_key(" ".join(f"{s.attribute} {s.value} {s.details}" for s in verified))

        def borne_out(value: str, by: Statement) -> Statement:
            """The application's "refund: R17" verifies the customer's "refund R17"."""
            is_known = verified and all(mentions(known, w) for w in value_key(value).split())
            return verified[-1] if is_known and not by.verified else by

        parts = {"value": borne_out(self.latest.value, self.latest)}
        if self.is_task:
            parts["state"] = self.deciding(moment_us)
        if dated := [s for s in said if s.due_us is not None]:
            parts["due"] = _deciding(dated)
        if referring := [s for s in self.statements if s.reference]:
            parts["reference"] = _deciding(referring)
        for each in sorted(said, key=lambda s: s.verified):
            for name, value in orjson.loads(each.details or "{}").items():
                parts[f"details.{name}"] = each if name in _SUMS else borne_out(value, each)
        if renaming := self.renaming(moment_us):
            parts["details.recorded_as"] = renaming
        return parts

    def task_text(self, moment_us: int) -> str:
        """All that a request or commitment says, which may name another fact's value."""
        if not self.is_task:
            return ""
        return "; ".join([self.latest.value, *self.details(moment_us).values()])

    def renaming(self, moment_us: int) -> Statement | None:
        """The application's latest name for a task, if the task's own wording leaves it out."""
        said = reversed(self._said_by(moment_us)) if self.is_task else ()
        named = next((s for s in said if s.source == "application" and s.value), None)
        is_new = named and not mentions(value_key(self.latest.value), value_key(named.value))
        return named if is_new else None

    @property
    def reference(self) -> str:
        referring = [s for s in self.statements if s.reference]
        return _deciding(referring).reference if referring else ""

    def claim(self, moment_us: int) -> Statement | None:
        """What has been said against a verified state since it was verified."""
        deciding = self.deciding(moment_us)
        if not deciding.verified:
            return None
        if self.is_task:
            last = self._said_by(moment_us)[-1]
            return last if last.state not in (deciding.state, "open") else None
        waiting = [c.latest for c in self.challengers if c.status(moment_us) == "pending"]
        claims = [s for s in waiting if takes_effect_us(s) <= moment_us and not s.verified]
        return claims[-1] if claims and kind_of(deciding).is_status else None

    def wait_from(self, moment_us: int) -> None:
        if self.waits_from_us is None:
            self.waits_from_us = moment_us

    @property
    def _last_word(self) -> Statement:
        return self._last_verified or self.statements[-1]

    def _waits(self, moment_us: int) -> bool:
        return self.waits_from_us is not None and self.waits_from_us <= moment_us

    def _said_by(self, moment_us: int) -> list[Statement]:
        said = [s for s in self.statements if takes_effect_us(s) <= moment_us]
        return said or self.statements[:1]


def _deciding(statements: list[Statement]) -> Statement:
    return next((s for s in reversed(statements) if s.verified), statements[-1])
