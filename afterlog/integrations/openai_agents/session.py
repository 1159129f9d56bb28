"""The SDK's `Session`."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal, cast

from agents import SessionSettings, TResponseInputItem
from agents.memory.session_settings import resolve_session_limit
from agents.run_config import CallModelData, ModelInputData

from afterlog import Draft, Message
from afterlog.api.documents import KEPT_APART
from afterlog.api.ids import new_id, well_formed
from afterlog.api.methods import explains_keywords
from afterlog.errors import ConflictError
from afterlog.integrations.faces import AnyMemory, awaiting, is_opted_out
from afterlog.integrations.items import (
    Item,
    can_be_logged,
    items_of,
    message_of,
    stand_ins,
)
from afterlog.integrations.keys import key_of
from afterlog.integrations.openai_agents.window import Change, Slot, Window
from afterlog.integrations.turns import Conversation, with_receipt

_CHANGES = key_of("openai-agents", "window")
_MOST_IDS = 200
"""That `history` takes."""


class AfterlogSession:
    """One conversation of a user. Its items are messages, so they become that user's memory.

    Any other keyword goes to `memory.context`, for `add_context`.
    """

    @explains_keywords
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
        self._changing = asyncio.Lock()
        self._handed: dict[tuple[str, int], tuple[Slot, Item]] = {}
        """The very objects that the caller got. Added again, they are not being said anew."""
        self._is_trimming = False
        """It has removed items since it was last read, and a run begins by reading it."""

    async def add_context(self, call: CallModelData[Any]) -> ModelInputData:
        """For `RunConfig(call_model_input_filter=...)`: appends the context to the instructions."""
        given = call.model_data
        conversation = Conversation(self._memory, self._user, self.session_id, self._options)
        context = await conversation.context(cast(list[Item], given.input), continued=True)
        self._receipt = context.receipt
        instructions = "\n\n".join(filter(None, [given.instructions, context.text]))
        return ModelInputData(given.input, instructions or None)

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        limit, self._is_trimming = resolve_session_limit(limit, self.session_settings), False
        changes = await self._changes()
        window = await self._window(changes, record=not changes)
        start = 0 if limit is None or limit < 0 else max(len(window.slots) - limit, 0)
        slots = window.slots[start:]
        if changes:
            await self._leave_receipt(slots)
        return [self._hand_out(window, slot) for slot in slots]

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        given: list[Item] = well_formed(items)
        if not given:
            return
        async with self._changing:
            last = await self._changes(reverse=True, limit=1)
            slot_of = {id(item): slot for slot, item in self._handed.values()}
            handed = {n: slot_of[id(x)] for n, x in enumerate(items) if id(x) in slot_of}
            if not last or (last[0].action == "add" and not (handed or self._is_trimming)):
                await self._log(given)
                return
            window = await self._window(await self._changes())
            returning = window.returning(given)
            copied = [slot for slot, _ in self._handed.values()] if self._is_trimming else []
            for n, item in enumerate(given):
                slots = [handed[n]] if n in handed else [] if n in returning else copied
                free = (s for s in slots if window.lacks(s, item) and s not in returning.values())
                if slot := next(free, None):
                    returning[n] = slot
            new = iter(await self._log([x for n, x in enumerate(given) if n not in returning]))
            added = [returning.get(n) or next(new, None) for n in range(len(given))]
            await self._note(Change(action="add", after=window.new, slots=[s for s in added if s]))

    async def pop_item(self) -> TResponseInputItem | None:
        """The SDK is not handed the last item again. It stays in the user's memory."""
        async with self._changing:
            window = await self._remove("pop")
            if not (last := window.slots[-1:]):
                return None
            await self._leave_receipt(last)
            return self._hand_out(window, last[0])

    async def clear_session(self) -> None:
        """The SDK starts afresh. The conversation stays in the user's memory."""
        async with self._changing:
            await self._remove("clear")

    async def delete_session(self) -> None:
        """Erases the conversation for good, and what was learned from it."""
        self._handed.clear()
        await self._memory.erase_session(self.session_id, user=self._user)

    @property
    def _place(self) -> dict[str, Any]:
        return {"user": self._user, "session": self.session_id}

    async def _remove(self, action: Literal["pop", "clear"]) -> Window:
        """Gives the window as it was before.

        A removal's key is its number, so of two that race, one fails and looks again.
        """
        while True:
            changes = await self._changes()
            window = await self._window(changes)
            if not window.slots:
                return window
            slots = window.slots[-1:] if action == "pop" else []
            number = sum(change.action != "add" for change in changes)
            with suppress(ConflictError):
                await self._note(Change(action=action, after=window.new, slots=slots), number)
                self._is_trimming = True
                return window

    def _hand_out(self, window: Window, slot: Slot) -> TResponseInputItem:
        item = window.item(slot)
        self._handed[slot.id, slot.part] = slot, item
        return cast(TResponseInputItem, item)

    async def _log(self, items: Sequence[Item]) -> list[Slot]:
        """One for each item, or none for a user who has opted out."""
        messages: list[Item] = []
        places, apart = [], {}
        for item in items:
            places.append(len(messages))
            message = with_receipt(message_of(item), self._receipt)
            if can_be_logged(message):
                messages.append(message)
                continue
            apart[key := key_of("openai-agents", new_id())] = item
            for n, words in enumerate(stand_ins(item)):
                messages.append(with_receipt(words | {KEPT_APART: n or key}, self._receipt))
        if not messages or (apart and await is_opted_out(self._memory, f"user:{self._user}")):
            return []
        await self._memory.documents.put(apart, **self._place)
        ids = (await self._memory.add(messages, **self._place)).ids
        if any("receipt" in message for message in messages):
            self._receipt = None
        return [Slot(id=ids[place]) for place in places] if ids else []

    async def _changes(self, **which: Any) -> list[Change]:
        held = await self._memory.documents.list(
            _CHANGES, order="created", record=False, **self._place, **which
        )
        return [Change.model_validate(document.value) for document in held]

    async def _note(self, change: Change, number: int | None = None) -> None:
        if change.action == "add" and not (change.slots or change.after):
            return
        value = change.model_dump(exclude_defaults=True)
        if number is None:
            draft = Draft(key=_CHANGES + new_id(), value=value, mask=False)
        else:
            draft = Draft(key=f"{_CHANGES}{number}", value=value, mask=False, expect="absent")
        await self._memory.documents.put([draft], **self._place)

    async def _window(self, changes: Sequence[Change], record: bool = False) -> Window:
        history = await self._memory.history(record=record, **self._place)
        keys = [key for each in history if isinstance(key := each.message.get(KEPT_APART), str)]
        documents = await self._memory.documents.get(keys, **self._place) if keys else []
        apart = {document.key: document.value for document in documents}
        return Window.of({each.id: _items(each, apart) for each in history}, changes)

    async def _leave_receipt(self, slots: Sequence[Slot]) -> None:
        """Of what the SDK is handed, and not of all that the session holds."""
        ids = list(dict.fromkeys(slot.id for slot in slots))
        for start in range(0, len(ids), _MOST_IDS):
            await self._memory.history(ids=ids[start : start + _MOST_IDS], **self._place)


def _items(message: Message, apart: dict[str, Item]) -> list[Item]:
    key = message.message.get(KEPT_APART)
    if isinstance(key, int):
        return []
    return [apart[key]] if key in apart else items_of(message.message)
