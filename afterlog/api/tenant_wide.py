"""Questions across a whole tenant."""

from collections.abc import Mapping
from datetime import datetime
from typing import Generic, Literal, Self

from pydantic import Field, model_validator

from afterlog.api.arguments import Many, Takes, argument
from afterlog.api.base import ASK_TENANT, Access, Call, R, Result, T
from afterlog.api.facts import BusinessEvent, Fact, Kind, State, Status
from afterlog.api.feedback import Feedback, Outcome, Verdict
from afterlog.api.ids import Id
from afterlog.api.methods import Calls, Face, method
from afterlog.api.times import When

TaskState = Literal[State, "overdue"]


class Page(Result, Generic[T]):
    items: list[T]
    cursor: str | None = None
    """Where the next page starts. There is more to ask for as long as there is a cursor."""
    total: int | None = None
    """How many there are on all pages, if `tenant.customers` was asked to `count`."""
    generation: int
    warnings: list[str] = Field(default_factory=list)


class Question(Call[R], Generic[R]):
    access = Access.AUDIT
    grant = ASK_TENANT

    known_at: When = argument(default=None)
    """Answer from what had been recorded by then."""
    limit: int = argument(default=100, ge=1, le=1000)
    cursor: Id | None = None


class Ranged(Question[R], Generic[R]):
    since: When = argument(default=None)
    until: When = argument(default=None)

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if self.since and self.until and self.until < self.since:
            raise ValueError("until must not be before since")
        return self


class CustomerFact(Fact):
    customer: str
    """Whose fact it is. It differs from `subject` where a linked visitor said it."""


class TenantFacts(Question[Page[CustomerFact]]):
    """The facts of all the tenant's subjects, as `facts` gives them, one customer after another."""

    name = "tenant.facts"

    kind: Kind | None = None
    """Only those of this kind."""
    attribute: Id | None = None
    """Only those of this attribute."""
    about: Id | None = None
    """Only those about this, such as `order:ORD-1`."""
    value: Id | None = None
    """Words in the value, or in a task's action, in any case."""
    exact: bool = False
    """Whether `value` must be the whole value."""
    status: Status | None = None
    """Those of this status, instead of the active ones."""
    history: bool = False
    """Those of any status."""
    state: TaskState | None = None
    """Of a request or commitment. `open` and `approved` take in those that are overdue."""
    due_after: When = argument(default=None)
    """Due then or later."""
    due_before: When = argument(default=None)
    """Due before then."""
    now: When = argument(default=None)
    """What is overdue or expired is judged by it. By default `known_at`, or else the clock."""
    order: Literal["customer", "due", "importance"] = "customer"
    """`due` puts the earliest due date first, and `importance` the most important and then the
    latest said. Each page then reads all that may match.
    """

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if self.due_after and self.due_before and self.due_before < self.due_after:
            raise ValueError("due_before must not be before due_after")
        return self


class CustomerEvent(BusinessEvent):
    subject: str
    customer: str
    """The subject, or the customer to whom it is linked."""


class TenantEvents(Ranged[Page[CustomerEvent]]):
    """The business events of all the tenant's subjects, the latest first."""

    name = "tenant.events"

    type: Id | None = argument(default=None, kw_only=False)
    """Only those of this type."""
    outcome: Id | None = None
    """Only those with this outcome."""
    entities: Takes[Mapping[str, str] | None, dict[Id, Id]] = argument(default={}, max_length=16)
    """Each must be among the event's, such as the `order` "ORD-1". Values are compared as text."""


class Match(Result):
    """Where a customer's memory holds what was looked for."""

    kind: Literal["id", "fact", "event"]
    subject: str
    """The customer, or a visitor that is linked to them."""
    id: str | None = None
    """The fact's or the event's."""
    attribute: str | None = None
    value: str
    status: Status | None = None
    """The fact's. An address that has been replaced still finds its customer."""


class Customer(Result):
    subject: str
    user: str | None
    """The id, if the subject is a user."""
    name: str | None
    last_active: datetime | None
    """When its latest message or business event happened."""
    messages: int
    matches: list[Match] = Field(default_factory=list)


class FindCustomers(Question[Page[Customer]]):
    """The customers behind an order number, an e-mail address, a phone number or their own id."""

    name = "tenant.find"

    identifier: Id = argument(kw_only=False)
    """However it is spelled: case, spaces, punctuation and a country code make no difference."""

    @model_validator(mode="after")
    def _is_not_blank(self) -> Self:
        if not self.identifier.strip():
            raise ValueError("identifier must not be blank")
        return self


class ListCustomers(Question[Page[Customer]]):
    """The tenant's users and devices, the most recently active first."""

    name = "tenant.customers"

    prefix: Id | None = None
    """Only those whose id starts so."""
    since: When = argument(default=None)
    """Only those who have been active since."""
    named: Id | None = None
    """Only those whose name holds each of these words, whatever their case and accents."""
    count: bool = False
    """Whether to give the `total`, which reads every customer that has a linked visitor."""


class TenantFeedback(Ranged[Page[Feedback]]):
    """The feedback on all the tenant's recalls, newest first."""

    name = "tenant.feedback"

    verdicts: Many[Verdict] = argument(default=[], max_length=3)
    """Only those with one of these, such as wrong and missed."""
    outcome: Outcome | None = None
    """Only that on tasks which ended so."""
    handled: bool | None = None
    """Only what has been marked as handled, or only what has not."""


class TenantCalls(Calls[Face]):
    """Facts, events, customers and feedback, across the whole tenant."""

    facts = method(TenantFacts)
    events = method(TenantEvents)
    find = method(FindCustomers)
    customers = method(ListCustomers)
    feedback = method(TenantFeedback)
