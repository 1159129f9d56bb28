"""ADK's session service."""

import asyncio
import time
import uuid
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from google.adk.errors.already_exists_error import AlreadyExistsError
from google.adk.errors.session_not_found_error import SessionNotFoundError
from google.adk.events import Event
from google.adk.sessions import BaseSessionService, Session, State
from google.adk.sessions.base_session_service import GetSessionConfig, ListSessionsResponse

from afterlog import Document, Draft
from afterlog.integrations.adk.layout import App, event_in, state_in
from afterlog.integrations.faces import AnyMemory, awaiting


class AfterlogSessionService(BaseSessionService):
    """Keeps sessions and `user:` state with their user, so erasing the user erases them."""

    def __init__(self, memory: AnyMemory) -> None:
        self._memory = awaiting(memory)
        self._documents = self._memory.documents

    async def create_session(
        self,
        *,
        app_name: str,
        user_id: str,
        state: dict[str, Any] | None = None,
        session_id: str | None = None,
    ) -> Session:
        app, session_id = App(app_name), (session_id or "").strip() or str(uuid.uuid4())
        header = app.header(session_id, time.time())
        if await self._held(user_id, header):
            raise AlreadyExistsError(f"Session with id {session_id} already exists.")
        await self._write(app, user_id, state or {}, header)
        created = await self.get_session(app_name=app_name, user_id=user_id, session_id=session_id)
        if created is None:
            raise SessionNotFoundError(f"Session {session_id} was deleted as it was created.")
        return created

    async def get_session(
        self,
        *,
        app_name: str,
        user_id: str,
        session_id: str,
        config: GetSessionConfig | None = None,
    ) -> Session | None:
        app = App(app_name)
        place = app.session(session_id.strip())
        own, *shared = await asyncio.gather(
            self._documents.list(app.key(), user=user_id, session=place, order="created"),
            self._documents.list(app.key("user"), user=user_id),
            self._documents.list(app.key("app"), subject=app.subject),
        )
        session = _session(app, user_id, own, [each for scope in shared for each in scope])
        if session:
            events = [event_in(each) for each in own if each.key.startswith(app.key("event"))]
            session.events = _chosen(events, config or GetSessionConfig())
        return session

    async def list_sessions(
        self, *, app_name: str, user_id: str | None = None
    ) -> ListSessionsResponse:
        """Without `user_id` it scans the tenant, which an agent key may not."""
        app = App(app_name)
        users = [user_id] if user_id is not None else await self._users(app)
        of_app = await self._documents.list(app.key("app"), subject=app.subject)
        prefixes, sessions = [app.key(kind) for kind in ("session", "state", "user")], []
        for user in users:
            held: dict[str | None, list[Document]] = defaultdict(list)
            for document in await self._documents.list(prefixes, user=user):
                held[document.session].append(document)
            shared = [*held.pop(None, []), *of_app]
            sessions += [s for own in held.values() if (s := _session(app, user, own, shared))]
        sessions.sort(key=lambda session: (session.last_update_time, session.user_id, session.id))
        return ListSessionsResponse(sessions=sessions)

    async def delete_session(self, *, app_name: str, user_id: str, session_id: str) -> None:
        """Erases it for good, and what the memory service had taken from it."""
        await self._memory.erase_session(App(app_name).session(session_id.strip()), user=user_id)

    async def get_user_state(self, *, app_name: str, user_id: str) -> dict[str, Any]:
        state = state_in(await self._documents.list(App(app_name).key("user"), user=user_id))
        return {name.removeprefix(State.USER_PREFIX): value for name, value in state.items()}

    async def append_event(self, session: Session, event: Event) -> Event:
        if event.partial:
            return event
        app = App(session.app_name)
        header, draft = app.header(session.id, event.timestamp), app.event(session.id, event)
        held = await self._held(session.user_id, header, draft)
        if header.key not in held:
            raise SessionNotFoundError(f"Session {session.id} not found.")
        if draft.key in held:
            return event
        await self._write(app, session.user_id, event.actions.state_delta, header, draft)
        session.last_update_time = event.timestamp
        return await super().append_event(session, event)

    async def _held(self, user: str, header: Draft, *others: Draft) -> set[str]:
        keys = [draft.key for draft in (header, *others)]
        held = await self._documents.get(keys, user=user, session=header.session, record=False)
        return {document.key for document in held}

    async def _write(
        self, app: App, user: str, changes: Mapping[str, Any], header: Draft, *events: Draft
    ) -> None:
        """The state goes first, so that a write that is cut short is completed by its retry."""
        await self._documents.put(app.state("app", changes, None), subject=app.subject)
        state = [*app.state("user", changes, None), *app.state("state", changes, header.session)]
        await self._documents.put([*state, header, *events], user=user)

    async def _users(self, app: App) -> list[str]:
        holders = await self._documents.holders(app.key("session"))
        return [subject.removeprefix("user:") for subject in holders]


def _session(app: App, user: str, own: list[Document], shared: list[Document]) -> Session | None:
    header = next((each.value for each in own if each.key == app.key("session")), None)
    if header is None:
        return None
    return Session(
        id=header["id"],
        app_name=app.name,
        user_id=user,
        state=state_in([*own, *shared]),
        last_update_time=header["updated"],
    )


def _chosen(events: list[Event], config: GetSessionConfig) -> list[Event]:
    if config.after_timestamp is not None:
        events = [event for event in events if event.timestamp >= config.after_timestamp]
    if config.num_recent_events is not None:
        events = events[max(len(events) - config.num_recent_events, 0) :]
    return events
