"""Working memory, and filling a tool's input from it."""

from collections.abc import Mapping

from pydantic import JsonValue

from afterlog.api.sessions import Bind, Noted, ReadWorkingMemory, SetState, WorkingMemory
from afterlog.calls.base import AsyncCalls, BlockingCalls, When, blocking
from afterlog.calls.sessions import AsyncSessions, Sessions
from afterlog.client.binding import Binding, M, Resolver, Wanted, fields_of, fill, resolve


class AsyncWorkingCalls(AsyncCalls):
    @property
    def sessions(self) -> AsyncSessions:
        """Tasks, checkpoints, ending a session, and a subject's timeline."""
        return AsyncSessions(self._connection, self._actor)

    async def set_state(
        self,
        values: Mapping[str, JsonValue],
        *,
        user: str | None = None,
        subject: str | None = None,
        session: str | None = None,
        for_run: bool = False,
        at: When = None,
    ) -> Noted:
        """Sets state variables of a session, and removes those given as None.

        With `for_run` they last only until the agent has replied.
        """
        return await self._call(
            SetState,
            values=values,
            user=user,
            subject=subject,
            session=session,
            for_run=for_run,
            at=at,
        )

    async def working_memory(
        self,
        *,
        user: str | None = None,
        subject: str | None = None,
        session: str | None = None,
        now: When = None,
        known_at: When = None,
        record: bool = True,
    ) -> WorkingMemory:
        """A session's last turns, entities, intent, state and tasks."""
        return await self._call(
            ReadWorkingMemory,
            user=user,
            subject=subject,
            session=session,
            now=now,
            known_at=known_at,
            record=record,
        )

    async def bind(
        self,
        model: type[M],
        query: str | None = None,
        *,
        user: str | None = None,
        subject: str | None = None,
        session: str | None = None,
        resolvers: Mapping[str, Resolver] | None = None,
        now: When = None,
        known_at: When = None,
        record: bool = True,
    ) -> Binding[M]:
        """Fills a tool's input from memory. What is missing or ambiguous is listed, not guessed.

        `resolvers` are the application's own functions by field, and have the last word.
        """
        found = await self._call(
            Bind,
            fields=fields_of(model, resolvers or {}),
            query=query,
            user=user,
            subject=subject,
            session=session,
            now=now,
            known_at=known_at,
            record=record,
        )
        whose = subject or f"user:{user}"
        resolved = {
            name: await resolve(resolver, Wanted(name, whose, session, query, found.fields[name]))
            for name, resolver in (resolvers or {}).items()
        }
        return fill(model, found, resolved)


class WorkingCalls(BlockingCalls):
    @property
    def sessions(self) -> Sessions:
        """Tasks, checkpoints, ending a session, and a subject's timeline."""
        return Sessions(AsyncSessions(self._calls._connection, self._calls._actor))

    set_state = blocking(AsyncWorkingCalls.set_state)
    working_memory = blocking(AsyncWorkingCalls.working_memory)
    bind = blocking(AsyncWorkingCalls.bind)
