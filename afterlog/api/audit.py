"""What an agent knew, who was told what, and proof that the log is whole."""

from datetime import datetime
from typing import Any, Self

from pydantic import Field, model_validator

from afterlog.api.arguments import Many, Takes, argument
from afterlog.api.base import Access, Actor, Addressed, Call, Result, Subject
from afterlog.api.facts import Fact
from afterlog.api.ids import Id
from afterlog.api.messages import Message
from afterlog.api.methods import Calls, Face, method
from afterlog.api.times import Time, When


class ReceiptSummary(Result):
    receipt: str
    call: str
    subject: str
    session: str
    served_to: Actor
    served_at: datetime
    generation: int
    served: list[str]
    """The ids of the messages and facts in it, and of their evidence."""
    replies: list[str]
    """The ids of the messages that named this receipt as what their author was given."""


class ReceiptList(Result):
    items: list[ReceiptSummary]
    cursor: str | None


class ListReceipts(Call[ReceiptList]):
    """The tenant's receipts, newest first."""

    name = "audit.receipts"
    access = Access.AUDIT

    user: Id | None = None
    """Only reads of this user's memory."""
    subject: Subject | None = None
    served: Id | None = None
    """Only those that held this message or fact of that subject, whoever was being read."""
    session: Id | None = None
    """Only reads in this session."""
    agent: Id | None = None
    """Its name, or its name and version with a space between."""
    key: Id | None = None
    """Only by this API key."""
    person: Id | None = None
    """Only by this signed-in person."""
    call: Id | None = None
    """Such as `context` or `search`."""
    generation: int | None = argument(default=None, ge=1, lt=2**32)
    """Only those that this generation answered."""
    since: When = argument(default=None)
    until: When = argument(default=None)
    limit: int = argument(default=100, ge=1, le=1000)
    cursor: Id | None = None

    @model_validator(mode="after")
    def _served_needs_its_subject(self) -> Self:
        if self.served and not (self.user or self.subject):
            raise ValueError("served needs the user or subject whose message or fact it is")
        return self


class AuditPolicy(Result):
    receipts_required: bool
    """Whether agent keys and bound keys leave a receipt even with `record=False`."""


class GetAuditPolicy(Call[AuditPolicy]):
    """Whether the tenant requires receipts."""

    name = "audit.policy"
    access = Access.AUDIT


class RequireReceipts(Call[AuditPolicy]):
    """Has each read by an agent key or a bound key leave a receipt, even with `record=False`."""

    name = "audit.require_receipts"
    access = Access.ADMINISTER

    required: bool = argument(default=True, kw_only=False)
    """Whether to require them. If not, such a key may skip them again."""


class FactChanged(Result):
    before: Fact
    after: Fact


class Changes(Result):
    messages: list[Message]
    facts_added: list[Fact]
    facts_changed: list[FactChanged]
    facts_removed: list[Fact]
    """Those that a later generation no longer finds."""
    generations: tuple[int, int]
    warnings: list[str]


class ListChanges(Addressed, Call[Changes]):
    """The difference between what was known at two moments."""

    name = "audit.changes"
    access = Access.AUDIT

    since: Takes[datetime | str, Time]
    """The earlier moment."""
    until: When = argument(default=None)
    """The later one. By default now."""


class Step(Result):
    """One thing that was said of a fact."""

    act: str
    """asserted, ended, retracted or confirmed."""
    evidence: str
    quote: str | None
    source: str
    actor: Actor
    rule: str | None
    rule_version: str | None
    """Of the rules, or the model and prompt."""
    at: datetime
    recorded_at: datetime


class Lineage(Result):
    fact: Fact
    generation: int
    steps: list[Step]
    replaced: list[Fact]
    replaced_by: list[Fact]


class GetLineage(Addressed, Call[Lineage]):
    """Where a fact came from, and what it replaced."""

    name = "audit.lineage"
    access = Access.AUDIT

    id: Id = argument(kw_only=False)
    """The fact's id."""


class Action(Result):
    call: str
    at: datetime
    role: str
    actor: Actor
    subject_hashes: list[str]


class ActionList(Result):
    items: list[Action]
    cursor: str | None


class ListActions(Call[ActionList]):
    """What auditors, admins and operators have done in this tenant, newest first."""

    name = "audit.actions"
    access = Access.AUDIT

    user: Id | None = None
    """Only what was done to this user's memory."""
    subject: Subject | None = None
    key: Id | None = None
    """Only by this API key."""
    person: Id | None = None
    """Only by this signed-in person."""
    since: When = argument(default=None)
    until: When = argument(default=None)
    limit: int = argument(default=100, ge=1, le=1000)
    cursor: Id | None = None


class SignedHead(Result):
    head: dict[str, Any]


class SignHead(Call[SignedHead]):
    """Signs the log as it stands. Keep the result elsewhere, and `verify` against it later."""

    name = "audit.head"
    access = Access.OPERATE


class Problem(Result):
    position: str | None
    reason: str


class Verdict(Result):
    ok: bool
    records: int
    heads: int = 0
    """How many signed heads the log was checked against."""
    first_bad: str | None
    """A position in the log."""
    problems: list[Problem]
    public_key: str
    notes: list[str] = Field(default_factory=list)


class Verify(Call[Verdict]):
    """Checks every record and chain, the projections against the log, and the signed heads."""

    name = "audit.verify"
    access = Access.OPERATE

    heads: Many[dict[str, Any]] = argument(default=[])
    """Heads that were kept elsewhere."""


class VerifySubject(Addressed, Call[Verdict]):
    """Checks the records, chains and projections of one subject and its linked visitors."""

    name = "audit.verify_subject"
    access = Access.AUDIT


class Exported(Result):
    bundle: dict[str, Any]


class Export(Addressed, Call[Exported]):
    """All that is held on a subject, readably, with a proof that can be checked offline."""

    name = "audit.export"
    access = Access.AUDIT


class AuditCalls(Calls[Face]):
    """Receipts, lineage, exports and verification."""

    receipts = method(ListReceipts)
    policy = method(GetAuditPolicy)
    require_receipts = method(RequireReceipts)
    changes = method(ListChanges)
    lineage = method(GetLineage)
    actions = method(ListActions)
    head = method(SignHead, lambda result: result.head)
    verify = method(Verify)
    verify_subject = method(VerifySubject)
    export = method(Export, lambda result: result.bundle)
