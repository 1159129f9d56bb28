"""Policies and playbooks, as `memory.policies`, with the groups that go with them."""

from collections.abc import Sequence
from typing import Literal

from afterlog.api import policies as api
from afterlog.calls.base import AsyncCalls, BlockingCalls, When, blocking
from afterlog.calls.lessons import AsyncLessons, Lessons
from afterlog.calls.results import Results
from afterlog.calls.sensitive import AsyncSensitive, Sensitive


class AsyncPolicies(AsyncCalls):
    async def put(
        self,
        policy: str,
        text: str | None = None,
        *,
        steps: Sequence[str] = (),
        title: str | None = None,
        intents: Sequence[str] = (),
        entities: Sequence[str] = (),
        words: Sequence[str] = (),
        match: Literal["any", "all"] = "any",
        always: bool = False,
        priority: int = 0,
        effective_from: When = None,
        effective_to: When = None,
        expected_version: int | None = None,
        subject: str = api.POLICIES,
    ) -> api.PublishedPolicy:
        """Publishes the next version of a policy or, with `steps`, of a playbook.

        A version stands alone: it takes nothing over from the one before. Putting the latest
        version again changes nothing.
        """
        return await self._call(
            api.PutPolicy,
            policy=policy,
            text=text,
            steps=steps,
            title=title,
            intents=intents,
            entities=entities,
            words=words,
            match=match,
            always=always,
            priority=priority,
            effective_from=effective_from,
            effective_to=effective_to,
            expected_version=expected_version,
            subject=subject,
        )

    async def withdraw(
        self, policy: str, *, effective_from: When = None, subject: str = api.POLICIES
    ) -> api.PublishedPolicy:
        """Ends a policy, with any version that is still to come. Gives its latest version."""
        return await self._call(
            api.WithdrawPolicy, policy=policy, effective_from=effective_from, subject=subject
        )

    async def list(
        self,
        policy: str | None = None,
        *,
        history: bool = False,
        now: When = None,
        known_at: When = None,
        limit: int = 1000,
        cursor: str | None = None,
        subject: str = api.POLICIES,
        record: bool = True,
    ) -> Results[api.PolicyVersion]:
        """The versions in force at `now`, or with `history` all, by name and number."""
        listing = await self._call(
            api.ListPolicies,
            policy=policy,
            history=history,
            now=now,
            known_at=known_at,
            limit=limit,
            cursor=cursor,
            subject=subject,
            record=record,
        )
        return Results(listing)


class Policies(BlockingCalls):
    put = blocking(AsyncPolicies.put)
    withdraw = blocking(AsyncPolicies.withdraw)
    list = blocking(AsyncPolicies.list)


class AsyncPolicyCalls(AsyncCalls):
    @property
    def policies(self) -> AsyncPolicies:
        """Versioned policies and playbooks."""
        return AsyncPolicies(self._connection, self._actor)

    @property
    def lessons(self) -> AsyncLessons:
        """The review of lessons from customers' cases."""
        return AsyncLessons(self._connection, self._actor)

    @property
    def sensitive(self) -> AsyncSensitive:
        """The classes of data that are withheld from keys."""
        return AsyncSensitive(self._connection, self._actor)


class PolicyCalls(BlockingCalls):
    @property
    def policies(self) -> Policies:
        """Versioned policies and playbooks."""
        return Policies(AsyncPolicies(self._calls._connection, self._calls._actor))

    @property
    def lessons(self) -> Lessons:
        """The review of lessons from customers' cases."""
        return Lessons(AsyncLessons(self._calls._connection, self._calls._actor))

    @property
    def sensitive(self) -> Sensitive:
        """The classes of data that are withheld from keys."""
        return Sensitive(AsyncSensitive(self._calls._connection, self._calls._actor))
