"""The rarer calls on working memory, as `memory.sessions`."""

from collections.abc import Sequence

from afterlog.api import sessions as api
from afterlog.api.sessions import TaskStatus
from afterlog.calls.base import AsyncCalls, BlockingCalls, When, blocking
from afterlog.calls.results import Results


class AsyncSessions(AsyncCalls):
    async def open(
        self,
        session: str,
        *,
        user: str | None = None,
        subject: str | None = None,
        channel: str | None = None,
        case: str | None = None,
        at: When = None,
    ) -> api.Noted:
        """Gives a session its channel and its case. What is not given stays as it was."""
        return await self._call(
            api.OpenSession,
            session=session,
            user=user,
            subject=subject,
            channel=channel,
            case=case,
            at=at,
        )

    async def update_task(
        self,
        goal: str | None = None,
        *,
        user: str | None = None,
        subject: str | None = None,
        session: str | None = None,
        done: Sequence[str] = (),
        pending: Sequence[str] = (),
        constraints: Sequence[str] = (),
        drop: Sequence[str] = (),
        status: TaskStatus | None = None,
        task: str | None = None,
        at: When = None,
    ) -> api.Noted:
        """Adds to the session's open task, or with a new goal begins another. Gives its id.

        A step that is `done` is no longer pending. `drop` removes steps and constraints.
        """
        return await self._call(
            api.UpdateTask,
            goal=goal,
            user=user,
            subject=subject,
            session=session,
            done=done,
            pending=pending,
            constraints=constraints,
            drop=drop,
            status=status,
            task=task,
            at=at,
        )

    async def checkpoint(
        self,
        checkpoint: str,
        *,
        user: str | None = None,
        subject: str | None = None,
        session: str | None = None,
        at: When = None,
    ) -> api.Noted:
        """Names the session's present state, entities, intent and task, to resume from."""
        return await self._call(
            api.SaveCheckpoint,
            checkpoint=checkpoint,
            user=user,
            subject=subject,
            session=session,
            at=at,
        )

    async def resume(
        self,
        checkpoint: str,
        *,
        user: str | None = None,
        subject: str | None = None,
        session: str | None = None,
        at: When = None,
    ) -> api.Noted:
        """Puts a checkpoint back, in the session that saved it unless another is given."""
        return await self._call(
            api.Resume, checkpoint=checkpoint, user=user, subject=subject, session=session, at=at
        )

    async def end(
        self, session: str, *, user: str | None = None, subject: str | None = None, at: When = None
    ) -> api.Noted:
        """Ends a session. Its entities and open tasks carry over to the next."""
        return await self._call(api.EndSession, session=session, user=user, subject=subject, at=at)

    async def timeline(
        self,
        *,
        user: str | None = None,
        subject: str | None = None,
        session: str | None = None,
        known_at: When = None,
        record: bool = True,
    ) -> Results[api.Change]:
        """How intents, state and tasks have changed, oldest first."""
        listing = await self._call(
            api.Timeline,
            user=user,
            subject=subject,
            session=session,
            known_at=known_at,
            record=record,
        )
        return Results(listing)

    async def list(
        self,
        *,
        user: str | None = None,
        subject: str | None = None,
        limit: int | None = None,
        channel: str | None = None,
        case: str | None = None,
        now: When = None,
        known_at: When = None,
        record: bool = True,
    ) -> Results[api.SessionInfo]:
        """A subject's sessions, the latest first, each with its status and its summary."""
        listing = await self._call(
            api.ListSessions,
            user=user,
            subject=subject,
            limit=limit,
            channel=channel,
            case=case,
            now=now,
            known_at=known_at,
            record=record,
        )
        return Results(listing)


class Sessions(BlockingCalls):
    open = blocking(AsyncSessions.open)
    update_task = blocking(AsyncSessions.update_task)
    checkpoint = blocking(AsyncSessions.checkpoint)
    resume = blocking(AsyncSessions.resume)
    end = blocking(AsyncSessions.end)
    timeline = blocking(AsyncSessions.timeline)
    list = blocking(AsyncSessions.list)
