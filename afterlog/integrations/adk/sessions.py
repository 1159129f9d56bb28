"""ADK's session service."""

import time
import uuid
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from google.adk.errors.already_exists_error import AlreadyExistsError
from google.adk.errors.session_not_found_error import SessionNotFoundError
from google.adk.events import Event
from google.adk.sessions import BaseSessionService, Session, State
from google.adk.sessions.base_session_service import GetSessionConfig, ListSessionsResponse

from afterlog import Document, Draft
from afterlog.errors import ConflictError, ForbiddenError, NotFoundError
from afterlog.integrations.adk.layout import App, event_in, state_in
from afterlog.integrations.faces import AnyMemory, KeyBinding, awaiting


class AfterlogSessionService(BaseSessionService):
    """Keeps sessions and `user:` state with their user, so erasing the user erases them."""

    def __init__(self, memory: AnyMemory, *, mask_secrets: bool = True) -> None:
        self._memory, self._mask = awaiting(memory), mask_secrets
        self._documents, self._binding = self._memory.documents, KeyBinding()

    async def create_session(
        self,
        *,
        app_name: str,
        user_id: str,
        state: dict[str, Any] | None = None,
        session_id: str | None = None,
    ) -> Session:
        app, session_id = App(app_name, self._mask), (session_id or "").strip() or str(uuid.uuid4())
        try:
            await self._write(
                app, user_id, state or {}, app.header(session_id, time.time(), "absent")
            )
        except ConflictError:
            raise AlreadyExistsError(f"Session with id {session_id} already exists.") from None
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
        held = await self._documents.list(
            app.key(),
            user=user_id,
            session=app.session(session_id.strip()),
            sessionless=True,
            include=[app.subject] if await self._reaches(app) else [],
            order="created",
        )
        prefix = app.key("event")
        session = _session(app, user_id, [d for d in held if not d.key.startswith(prefix)])
        if session:
            events = [document for document in held if document.key.startswith(prefix)]
            session.events = list(map(event_in, _chosen(events, config or GetSessionConfig())))
        return session

    async def list_sessions(
        self, *, app_name: str, user_id: str | None = None
    ) -> ListSessionsResponse:
        """Without `user_id` it scans the tenant, unless the key is bound to a user."""
        app = App(app_name)
        users = [user_id] if user_id is not None else await self._users(app)
        of_app: Sequence[Document] = []
        if await self._reaches(app):
            of_app = await self._documents.list(app.key("app"), subject=app.subject)
        prefixes, sessions = [app.key(kind) for kind in ("session", "state", "user")], []
        for user in users:
            held: dict[str | None, list[Document]] = defaultdict(list)
            for document in await self._documents.list(prefixes, user=user):
                held[document.session].append(document)
            shared = [*held.pop(None, []), *of_app]
            sessions += [s for own in held.values() if (s := _session(app, user, own + shared))]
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
        app = App(session.app_name, self._mask)
        header, draft = (
            app.header(session.id, event.timestamp, "present"),
            app.event(session, event),
        )
        try:
            await self._write(app, session.user_id, event.actions.state_delta, header, draft)
        except NotFoundError:
            raise SessionNotFoundError(f"Session {session.id} not found.") from None
        except ConflictError:
            return event  # It has been appended before.
        session.last_update_time = event.timestamp
        return await super().append_event(session, event)

    async def _write(
        self, app: App, user: str, changes: Mapping[str, Any], header: Draft, *events: Draft
    ) -> None:
        """The state goes first, so that a write that is cut short is completed by its retry."""
        of_app = app.state("app", changes, None)
        if of_app and not await self._reaches(app):
            raise ForbiddenError(
                "app: state is every user's, and this key is bound to one. Nothing was stored. "
                "Use user: state, or an agent key that is not bound."
            )
        if of_app and await self._would_be_stored(user, header, *events):
            await self._documents.put(of_app, subject=app.subject)
        state = [*app.state("user", changes, None), *app.state("state", changes, header.session)]
        await self._documents.put([*state, header, *events], user=user)

    async def _would_be_stored(self, user: str, *drafts: Draft) -> bool:
        keys, session = [draft.key for draft in drafts], drafts[0].session
        held = await self._documents.get(keys, user=user, session=session, record=False)
        return {each.key for each in held} == {d.key for d in drafts if d.expect == "present"}

    async def _reaches(self, app: App) -> bool:
        """Whether the key may read the app's own state, which may hold the app's credentials."""
        return await self._binding.subject(self._memory) in (None, app.subject)

    async def _users(self, app: App) -> list[str]:
        bound = await self._binding.subject(self._memory)
        holders = [bound] if bound else await self._documents.holders(app.key("session"))
        return [subject.removeprefix("user:") for subject in holders]


def _session(app: App, user: str, held: list[Document]) -> Session | None:
    key = app.key("session")
    header = next((each.value for each in held if each.key == key), None)
    if header is None:
        return None
    return Session(
        id=header["id"],
        app_name=app.name,
        user_id=user,
        state=state_in(held),
        last_update_time=header["updated"],
    )


def _chosen(events: list[Document], config: GetSessionConfig) -> list[Document]:
    if config.after_timestamp is not None:
        events = [event for event in events if event.value["timestamp"] >= config.after_timestamp]
    if config.num_recent_events is not None:
        events = events[max(len(events) - config.num_recent_events, 0) :]
    return events
