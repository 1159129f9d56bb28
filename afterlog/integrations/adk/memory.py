"""ADK's memory service."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime

from google.adk.events import Event
from google.adk.memory import BaseMemoryService
from google.adk.memory.base_memory_service import SearchMemoryResponse
from google.adk.memory.memory_entry import MemoryEntry
from google.adk.sessions import Session
from google.genai import types

from afterlog import Hit
from afterlog.api.chat_formats import Message
from afterlog.errors import NotFoundError
from afterlog.integrations.adk.events import messages_of, standing, words_of
from afterlog.integrations.adk.layout import App
from afterlog.integrations.faces import AnyMemory, awaiting

Metadata = Mapping[str, object] | None


class AfterlogMemoryService(BaseMemoryService):
    """Adds events as a user's messages, and searches all of that user's messages and facts."""

    def __init__(self, memory: AnyMemory, *, limit: int = 10, min_relevance: float = 0) -> None:
        self._memory, self._limit, self._min_relevance = awaiting(memory), limit, min_relevance

    async def add_session_to_memory(self, session: Session) -> None:
        await self.add_events_to_memory(
            app_name=session.app_name,
            user_id=session.user_id,
            events=session.events,
            session_id=session.id,
        )

    async def add_events_to_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        events: Sequence[Event],
        session_id: str | None = None,
        custom_metadata: Metadata = None,
    ) -> None:
        extra = {"metadata": dict(custom_metadata)} if custom_metadata else {}
        messages = [message | extra for event in standing(events) for message in messages_of(event)]
        session = App(app_name).session(session_id) if session_id else None
        await self._memory.add(messages, user=user_id, session=session)

    async def add_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        memories: Sequence[MemoryEntry],
        custom_metadata: Metadata = None,
    ) -> None:
        await self._memory.add([_message(each, custom_metadata) for each in memories], user=user_id)

    async def search_memory(
        self, *, app_name: str, user_id: str, query: str
    ) -> SearchMemoryResponse:
        if not query.strip():
            return SearchMemoryResponse()
        hits = await self._memory.search(
            query, user=user_id, limit=self._limit, min_relevance=self._min_relevance
        )
        return SearchMemoryResponse(memories=[_entry(hit, hits.receipt) for hit in hits])

    async def delete_memory(
        self, *, app_name: str, user_id: str, memory_id: str | None = None
    ) -> None:
        if memory_id:
            with suppress(NotFoundError):
                await self._memory.forget(memory_id, user=user_id)


def _message(entry: MemoryEntry, metadata: Metadata) -> Message:
    by_user = (entry.author or entry.content.role or "user") == "user"
    optional = {
        "id": entry.id,
        "at": entry.timestamp and _with_offset(entry.timestamp),
        "metadata": {**(metadata or {}), **entry.custom_metadata},
    }
    said = {"role": "user" if by_user else "assistant", "content": words_of(entry.content)}
    return said | {name: value for name, value in optional.items() if value}


def _with_offset(timestamp: str) -> str:
    """ADK writes its timestamps in this process's local time, with no offset."""
    with suppress(ValueError, OverflowError):  # `add` says what is wrong with it.
        moment = datetime.fromisoformat(timestamp)
        if moment.tzinfo is None:
            return moment.astimezone().isoformat()
    return timestamp


def _entry(hit: Hit, receipt: str | None) -> MemoryEntry:
    role = "model" if hit.role == "assistant" else "user"
    return MemoryEntry(
        id=hit.id,
        content=types.Content(role=role, parts=[types.Part(text=hit.marked_text)]),
        author=hit.role if hit.kind == "message" else hit.kind,
        timestamp=hit.at.isoformat(),
        custom_metadata={"kind": hit.kind, "score": hit.score, "receipt": receipt},
    )
