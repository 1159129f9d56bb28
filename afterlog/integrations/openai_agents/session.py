"""The SDK's `Session`."""

import asyncio
from collections.abc import Sequence
from typing import Any, cast

from agents import SessionSettings, TResponseInputItem
from agents.memory.session_settings import resolve_session_limit
from agents.run_config import CallModelData, ModelInputData

from afterlog import Message
from afterlog.integrations.faces import AnyMemory, awaiting
from afterlog.integrations.items import (
    KEPT_APART,
    Item,
    can_be_logged,
    items_of,
    message_of,
    stand_in,
)
from afterlog.integrations.keys import key_of
from afterlog.integrations.turns import Conversation, with_receipt
from afterlog.streams.ids import new_id


class AfterlogSession:
    """One conversation of a user. Its items are messages, so they become that user's memory.

    Any other keyword goes to `memory.context`, for `add_context`.
    """

    def __init__(
        self,
        memory: AnyMemory,
        *,
        user: str,
        session_id: str,
        session_settings: SessionSettings | None = None,
        **context: Any,
    ) -> None:
        self.session_id = session_id
        self.session_settings = session_settings
        self._memory, self._user, self._options = awaiting(memory), user, context
        self._receipt: str | None = None
        self._popping = asyncio.Lock()

    async def add_context(self, call: CallModelData[Any]) -> ModelInputData:
        """For `RunConfig(call_model_input_filter=...)`: appends the context to the instructions."""
        given = call.model_data
        conversation = Conversation(self._memory, self._user, self.session_id, self._options)
        context = await conversation.context(cast(list[Item], given.input), continued=True)
        self._receipt = context.receipt
        instructions = "\n\n".join(filter(None, [given.instructions, context.text]))
        return ModelInputData(given.input, instructions or None)

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        limit = resolve_session_limit(limit, self.session_settings)
        items = await self._items(await self._memory.history(**self._place))
        start = 0 if limit is None or limit < 0 else max(len(items) - limit, 0)
        return items[start:]

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        given = cast(list[Item], items)
        messages = [with_receipt(message_of(item), self._receipt) for item in given]
        apart = {}
        for place, item in enumerate(given):
            if not can_be_logged(messages[place]):
                key = key_of("openai-agents", new_id())
                apart[key] = item
                messages[place] = with_receipt(stand_in(item) | {KEPT_APART: key}, self._receipt)
        await self._memory.documents.put(apart, **self._place)
        if messages:
            await self._memory.add(messages, **self._place)
        if any("receipt" in message for message in messages):
            self._receipt = None

    async def pop_item(self) -> TResponseInputItem | None:
        """Forgets the last item, and so whatever was learned from it."""
        async with self._popping:
            last = (await self._memory.history(**self._place))[-1:]
            items = await self._items(last)
            for message in last:
                await self._memory.forget(message.id, user=self._user)
                if key := message.message.get(KEPT_APART):
                    await self._memory.documents.delete(key, **self._place)
            await self.add_items(items[:-1])
            return items[-1] if items else None

    async def clear_session(self) -> None:
        """Erases the conversation for good. The session can be used again."""
        await self._memory.erase_session(self.session_id, user=self._user)

    @property
    def _place(self) -> dict[str, Any]:
        return {"user": self._user, "session": self.session_id}

    async def _items(self, history: Sequence[Message]) -> list[TResponseInputItem]:
        messages = [each.message for each in history]
        keys = [message[KEPT_APART] for message in messages if KEPT_APART in message]
        documents = await self._memory.documents.get(keys, **self._place) if keys else []
        apart: dict[object, list[Item]] = {each.key: [each.value] for each in documents}
        items = [item for m in messages for item in apart.get(m.get(KEPT_APART)) or items_of(m)]
        return cast(list[TResponseInputItem], items)
