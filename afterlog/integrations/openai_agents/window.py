"""Which of a session's items the SDK is handed.

The SDK clears and pops as housekeeping: at every compaction, and before a retry. Neither may cost
the user's memory anything. So the messages stay, and each such change is a document beside them,
which names messages by id and holds none of their words. The window is the fold of those changes,
followed by every message that has come since.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel

from afterlog.api.chat_formats import text_of
from afterlog.integrations.items import Item
from afterlog.services.masking.spans import taken_out


class Slot(BaseModel):
    """One item in the window."""

    id: str
    """Of its message."""
    part: int = 0
    """A message in another shape may give several items."""
    fields: dict[str, Any] | None = None
    """All but its content, if it was added again in another form."""
    block: dict[str, Any] | None = None
    """What then surrounded its text."""

    def item(self, logged: Item) -> Item:
        if self.fields is None:
            return logged
        content = logged["content"]
        if self.block is not None and isinstance(content, str):
            content = [self.block | {"text": content}]
        return self.fields | {"content": content}


class Change(BaseModel):
    action: Literal["clear", "pop", "add"]
    after: list[str] = []
    """The messages that had come since the change before."""
    slots: list[Slot] = []
    """Those popped or added."""


@dataclass(slots=True)
class Window:
    items: Mapping[str, Sequence[Item]]
    """Of each message, by id and in order. A forgotten message has none."""
    slots: list[Slot] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    """The messages that no change has seen yet."""
    _removed: list[Slot] = field(default_factory=list)
    """What was taken out since anything was last added, in its former order."""
    _was_cleared: bool = False

    @classmethod
    def of(cls, items: Mapping[str, Sequence[Item]], changes: Sequence[Change]) -> "Window":
        window, seen = cls(items), set[str]()
        for change in changes:
            window._append([each for each in change.after if each not in seen])
            window._apply(change)
            seen.update(change.after, (slot.id for slot in change.slots))
        window.new = [each for each in items if each not in seen]
        window._append(window.new)
        return window

    def item(self, slot: Slot) -> Item:
        return slot.item(self.items[slot.id][slot.part])

    def lacks(self, slot: Slot, item: Item) -> bool:
        """Whether the item is that slot's, unchanged, and has been taken out."""
        return slot.id in self.items and slot not in self.slots and self.item(slot) == item

    def returning(self, given: Sequence[Item]) -> dict[int, Slot]:
        """Those that are only being put back, by their places among `given`.

        Logged again, an old statement would be counted twice, and would undo a later correction.
        """
        removed = [self.item(slot) for slot in self._removed]
        if self._was_cleared and any(item.get("type") == "compaction" for item in given):
            # It keeps the latest messages in the provider's spelling, and not masked.
            return self._in_order(given, self._respelled)
        found = self._in_order(given, lambda slot, item: slot if self.item(slot) == item else None)
        # One turn alone may be said anew. Most of several are a selection from the old ones.
        is_selection = len(found) > max(1, len(given) / 2)
        if is_selection and any(given[place].get("role") == "user" for place in found):
            return found
        most = min(len(given), len(removed))
        if not self._was_cleared and list(given[:most]) == removed[:most]:
            return dict(enumerate(self._removed[:most]))
        count = next((n for n in range(most, 0, -1) if list(given[-n:]) == removed[-n:]), 0)
        start = len(given) - count
        # An agent may well end a new conversation with the words that ended the last.
        if not count or (start and all(item.get("role") != "user" for item in given[start:])):
            return {}
        return dict(enumerate(self._removed[-count:], start))

    def _in_order(
        self, given: Sequence[Item], match: Callable[[Slot, Item], Slot | None]
    ) -> dict[int, Slot]:
        """Those that match removed items in their former order, the latest where several do."""
        found, end = {}, len(self._removed)
        for place, item in reversed(list(enumerate(given))):
            for n in reversed(range(end)):
                if slot := match(self._removed[n], item):
                    found[place], end = slot, n
                    break
        return found

    def _respelled(self, slot: Slot, given: Item) -> Slot | None:
        held = self.item(slot)
        if held == given:
            return slot
        if not ("content" in held and "role" in held and held["role"] == given.get("role")):
            return None
        if taken_out(text_of(given), text_of(held)) is None:
            return None
        fields = {name: value for name, value in given.items() if name != "content"}
        match given.get("content"):
            case [{"text": str(), **block}]:
                return Slot(id=slot.id, part=slot.part, fields=fields, block=block)
        return Slot(id=slot.id, part=slot.part, fields=fields)

    def _append(self, ids: Sequence[str]) -> None:
        if ids:
            self.slots += [
                Slot(id=i, part=n) for i in ids for n in range(len(self.items.get(i, ())))
            ]
            self._removed, self._was_cleared = [], False

    def _apply(self, change: Change) -> None:
        slots = [slot for slot in change.slots if slot.id in self.items]
        if change.action == "add":
            self.slots += slots
            self._removed, self._was_cleared = [], False
        elif change.action == "clear":
            self._removed, self.slots, self._was_cleared = self.slots + self._removed, [], True
        else:
            self.slots = [slot for slot in self.slots if slot not in slots]
            self._removed = slots + self._removed
