"""`memory.tenant`: questions across all of a tenant's subjects."""

from collections.abc import Sequence
from typing import Literal

from afterlog.api import tenant_wide as api
from afterlog.api.facts import Kind, Status
from afterlog.api.feedback import Feedback, Outcome, Verdict
from afterlog.calls.base import AsyncCalls, BlockingCalls, When, blocking
from afterlog.calls.corrections import AsyncCorrections, Corrections


class AsyncTenantQuestions(AsyncCalls):
    async def facts(
        self,
        *,
        kind: Kind | None = None,
        attribute: str | None = None,
        about: str | None = None,
        value: str | None = None,
        exact: bool = False,
        status: Status | None = None,
        history: bool = False,
        state: api.TaskState | None = None,
        due_after: When = None,
        due_before: When = None,
        now: When = None,
        known_at: When = None,
        limit: int = 100,
        cursor: str | None = None,
        order: Literal["customer", "due"] = "customer",
    ) -> api.Page[api.CustomerFact]:
        """Every subject's facts, as `facts` gives them, one customer after another.

        `value` takes words in the value, or with `exact` all of it. The states `open` and
        `approved` take in what is overdue.
        """
        return await self._call(
            api.TenantFacts,
            kind=kind,
            attribute=attribute,
            about=about,
            value=value,
            exact=exact,
            status=status,
            history=history,
            state=state,
            due_after=due_after,
            due_before=due_before,
            order=order,
            now=now,
            known_at=known_at,
            limit=limit,
            cursor=cursor,
        )

    async def events(
        self,
        type: str | None = None,
        *,
        outcome: str | None = None,
        entities: dict[str, str] | None = None,
        since: When = None,
        until: When = None,
        known_at: When = None,
        limit: int = 100,
        cursor: str | None = None,
    ) -> api.Page[api.CustomerEvent]:
        """Every subject's business events, the latest first."""
        return await self._call(
            api.TenantEvents,
            type=type,
            outcome=outcome,
            entities=entities or {},
            since=since,
            until=until,
            known_at=known_at,
            limit=limit,
            cursor=cursor,
        )

    async def find(
        self,
        identifier: str,
        *,
        known_at: When = None,
        limit: int = 100,
        cursor: str | None = None,
    ) -> api.Page[api.Customer]:
        """The customers behind an order number, e-mail address or phone, however it is spelled."""
        return await self._call(
            api.FindCustomers,
            identifier=identifier,
            known_at=known_at,
            limit=limit,
            cursor=cursor,
        )

    async def customers(
        self,
        *,
        prefix: str | None = None,
        since: When = None,
        known_at: When = None,
        limit: int = 100,
        cursor: str | None = None,
        named: str | None = None,
        count: bool = False,
    ) -> api.Page[api.Customer]:
        """Users and devices, the most recently active first.

        `prefix` is how their ids start, and `named` words of their name. `count` gives a `total`.
        """
        return await self._call(
            api.ListCustomers,
            prefix=prefix,
            named=named,
            count=count,
            since=since,
            known_at=known_at,
            limit=limit,
            cursor=cursor,
        )

    async def feedback(
        self,
        *,
        verdicts: Sequence[Verdict] = (),
        outcome: Outcome | None = None,
        since: When = None,
        until: When = None,
        known_at: When = None,
        limit: int = 100,
        cursor: str | None = None,
        handled: bool | None = None,
    ) -> api.Page[Feedback]:
        """The feedback on recalls, newest first."""
        return await self._call(
            api.TenantFeedback,
            verdicts=verdicts,
            handled=handled,
            outcome=outcome,
            since=since,
            until=until,
            known_at=known_at,
            limit=limit,
            cursor=cursor,
        )


class TenantQuestions(BlockingCalls):
    facts = blocking(AsyncTenantQuestions.facts)
    events = blocking(AsyncTenantQuestions.events)
    find = blocking(AsyncTenantQuestions.find)
    customers = blocking(AsyncTenantQuestions.customers)
    feedback = blocking(AsyncTenantQuestions.feedback)


class AsyncTenantWideCalls(AsyncCalls):
    @property
    def tenant(self) -> AsyncTenantQuestions:
        """Facts, events, customers and feedback, across the whole tenant."""
        return AsyncTenantQuestions(self._connection, self._actor)

    @property
    def corrections(self) -> AsyncCorrections:
        """Retracts in bulk what an agent or a rule wrote, and undoes that."""
        return AsyncCorrections(self._connection, self._actor)


class TenantWideCalls(BlockingCalls):
    @property
    def tenant(self) -> TenantQuestions:
        """Facts, events, customers and feedback, across the whole tenant."""
        return TenantQuestions(AsyncTenantQuestions(self._calls._connection, self._calls._actor))

    @property
    def corrections(self) -> Corrections:
        """Retracts in bulk what an agent or a rule wrote, and undoes that."""
        return Corrections(AsyncCorrections(self._calls._connection, self._calls._actor))
