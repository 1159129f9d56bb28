"""Fits lines into a budget, which counts all that is rendered: headings, dates and line breaks."""

from collections.abc import Callable, Sequence
from typing import Any

import orjson

from afterlog.services.api.recall import Omission
from afterlog.services.retrieval.chat import RECENT, messages_of, turn_of
from afterlog.services.retrieval.context.wording import HEADINGS
from afterlog.services.retrieval.lines import Line, text_of

Count = Callable[[str], int]
Place = tuple[Any, ...]
"""Sorts a line within its section."""
Group = Sequence[tuple[Place, Line]]
"""Lines that go in together or not at all."""

_TOKENS_PER_MESSAGE = 4  # What chat APIs add around each message.


class Packer:
    def __init__(self, budget: int, count: Count) -> None:
        self._budget = budget
        self._count = count
        self._spent = 0
        self._groups: list[Group] = []
        self._required = 0
        self._ids: set[str | None] = set()
        self._sections: set[str | None] = set()
        self._omitted: dict[str, Omission] = {}

    def holds(self, item_id: str) -> bool:
        return item_id in self._ids

    def require(self, groups: Sequence[Group]) -> int:
        """Takes the groups whatever they cost, and says what budget they need."""
        for group in groups:
            self._take(group, self._cost(group))
        self._required = len(self._groups)
        return self._size(self._render())

    def offer(self, group: Group, share: float = 1.0) -> bool:
        """Takes the group if that leaves no more than this share of the budget spent."""
        cost = self._cost(group)
        if self._spent + cost > self._budget * share:
            self._omit(group)
            return False
        self._take(group, cost)
        return True

    def finish(self) -> tuple[list[Line], list[Omission]]:
        # Tokens can merge across lines, so only a count of the whole is sure.
        lines = self._render()
        while len(self._groups) > self._required and self._size(lines) > self._budget:
            self._omit(self._groups.pop())
            lines = self._render()
        served = {line.id for line in lines}
        return lines, [omission for i, omission in self._omitted.items() if i not in served]

    def _take(self, group: Group, cost: int) -> None:
        self._groups.append(group)
        self._spent += cost
        self._ids.update(line.id for _, line in group)
        self._sections.update(line.section for _, line in group)

    def _omit(self, group: Group) -> None:
        for _, line in group:
            if line.id:
                tokens = self._count(line.text)
                self._omitted[line.id] = Omission(
                    id=line.id, kind=line.kind, reason="over budget", tokens=tokens
                )

    def _cost(self, group: Group) -> int:
        new_sections = {line.section or "" for _, line in group} - self._sections
        headings = sum(self._count(HEADINGS[section] + "\n") for section in new_sections)
        framing = 0 if self._groups else _TOKENS_PER_MESSAGE
        return framing + headings + sum(self._line_cost(line) for _, line in group)

    def _line_cost(self, line: Line) -> int:
        cost = self._count(line.text + "\n")
        return max(cost, self._message_cost(turn_of(line))) if line.section == RECENT else cost

    def _message_cost(self, message: dict[str, Any]) -> int:
        values = (value for key, value in message.items() if key != "role" and value)
        texts = (v if isinstance(v, str) else orjson.dumps(v).decode() for v in values)
        return _TOKENS_PER_MESSAGE + sum(map(self._count, texts))

    def _size(self, lines: list[Line]) -> int:
        return max(self._count(text_of(lines)), sum(map(self._message_cost, messages_of(lines))))

    def _render(self) -> list[Line]:
        placed = sorted((entry for group in self._groups for entry in group), key=_by_place)
        lines: list[Line] = []
        for section, heading in HEADINGS.items():
            if body := [line for _, line in placed if line.section == section]:
                lines += [Line([heading], section=section), *body]
        return lines


def _by_place(entry: tuple[Place, Line]) -> tuple[str, Place]:
    return entry[1].section or "", entry[0]
