"""Fits lines into a budget, which counts all that is rendered: headings, dates and line breaks."""

from collections import Counter
from collections.abc import Callable, Container, Sequence
from typing import Any, NamedTuple

import orjson

from afterlog.api.recall import Omission
from afterlog.services.retrieval.context.brief import HEADINGS
from afterlog.services.views.lines import RECENT, Line, Message, messages_of, text_of, turn_of

Count = Callable[[str], int]
Key = tuple[str, str]
"""A subject's hash and an item's id."""

OVER_BUDGET = "over budget"

_TOKENS_PER_MESSAGE = 4  # What chat APIs add around each message.
_RANKS = {section: rank for rank, section in enumerate(HEADINGS)}


class Group(NamedTuple):
    """Lines of one section that go in together or not at all."""

    key: Key
    lines: Sequence[Line]
    place: tuple[Any, ...]
    """Sorts it within its section."""
    reason: str
    covers: Sequence[str] = ()
    """The ids of other items that it tells, which need not be shown again."""
    needs: Sequence["Group"] = ()
    """The current values of what it tells as it no longer is. They go in before it."""

    @property
    def section(self) -> str:
        return self.lines[0].section or ""


class Packed(NamedTuple):
    lines: list[Line]
    messages: list[Message]
    tokens: int
    omitted: list[Omission]
    reasons: dict[str, str]
    sections: dict[str, int]


class Packer:
    def __init__(self, budget: int, count: Count) -> None:
        self.budget = budget
        self.count = count
        self.spent = _TOKENS_PER_MESSAGE
        self._limit = budget
        self._groups: dict[Key, tuple[Group, int]] = {}
        """With their costs, in the order in which they were first taken."""
        self._required: set[Key] = set()
        self._shown: Counter[Key] = Counter()
        self._sections: Counter[str] = Counter()
        self._omitted: dict[Key, tuple[str, str, int | None, float | None]] = {}

    @property
    def room(self) -> int:
        return self._limit - self.spent

    def allow(self, share: float) -> "Packer":
        """Until it is called again, offers may spend this much more of the budget."""
        self._limit = min(self.budget, self.spent + round(share * self.budget))
        return self

    def shows(self, key: Key) -> bool:
        return self._shown.get(key, 0) > 0

    def count_shown(self, subject_hash: str, ids: Container[str]) -> int:
        shown = (key for key, times in self._shown.items() if times > 0)
        return sum(subject == subject_hash and item_id in ids for subject, item_id in shown)

    def section_of(self, key: Key) -> str | None:
        return self._groups[key][0].section if key in self._groups else None

    def require(self, groups: Sequence[Group]) -> int:
        """Takes the groups whatever they cost, and says what budget they need."""
        for group in groups:
            self.remove(group.key)
            self._take(group, self._cost(group))
            self._required.add(group.key)
        needed = self._size(lines := self._render(), messages_of(lines))[1] if groups else 0
        for group in groups:
            self.offer_first(group.needs)
        return needed

    def offer_first(self, groups: Sequence[Group]) -> bool:
        """They may spend all that is left, and take nothing from the present share."""
        if not groups:
            return True
        room, self._limit = self.room, self.budget
        taken = [self.shows(group.key) or self.offer(group) for group in groups]
        self._limit = min(self.budget, self.spent + room)
        return all(taken)

    def offer(self, group: Group) -> bool:
        """Takes the group if there is room, in place of any other with its key."""
        if group.key in self._required:
            return True
        # The conversation has to go on, even where the current value does not fit.
        may_stand = self.offer_first(group.needs) or group.section == RECENT
        cost = self._cost(group)
        heading = 0 if self._sections[group.section] else self._heading_cost(group.section)
        freed = self._groups[group.key][1] if group.key in self._groups else 0
        if cost + heading - freed > max(self.room, 0) or not may_stand:
            for line in group.lines:
                if line.id:
                    self.omit((group.key[0], line.id), line.kind, OVER_BUDGET, line.score, cost)
            return False
        if group.key in self._groups:
            self._account(*self._groups[group.key], -1)
        self._take(group, cost)
        return True

    def remove(self, key: Key) -> None:
        if key in self._groups:
            self._account(*self._groups.pop(key), -1)

    def omit(
        self, key: Key, kind: str, reason: str, score: float | None = None, cost: int | None = None
    ) -> None:
        """The first reason stands, unless the item gets in after all."""
        self._omitted.setdefault(key, (kind, reason, cost, score))

    def finish(self, after_a_drop: Callable[[], None]) -> Packed:
        # Offers are weighed one by one, so only a count of what is rendered is sure.
        while True:
            lines = self._render()
            tokens, size = self._size(lines, messages := messages_of(lines))
            if size <= self.budget:
                costs = self._costs(lines, tokens)
                return Packed(lines, messages, tokens, self._omissions(), self._reasons(), costs)
            key = next(key for key in reversed(self._groups) if key not in self._required)
            group, cost = self._groups[key]
            self.remove(key)
            if group.lines[0].id:
                self.omit(key, group.lines[0].kind, OVER_BUDGET, group.lines[0].score, cost)
            after_a_drop()

    def _take(self, group: Group, cost: int) -> None:
        self._groups[group.key] = group, cost
        self._account(group, cost, 1)

    def _account(self, group: Group, cost: int, sign: int) -> None:
        had_heading = self._sections[group.section] > 0
        self._sections[group.section] += sign
        if had_heading != (self._sections[group.section] > 0):
            cost += self._heading_cost(group.section)
        self.spent += sign * cost
        for item_id in (*group.covers, *(line.id for line in group.lines if line.id)):
            self._shown[group.key[0], item_id] += sign

    def _heading_cost(self, section: str) -> int:
        return self.count(HEADINGS[section] + "\n") if HEADINGS[section] else 0

    def _cost(self, group: Group) -> int:
        cost = sum(self.count(line.text + "\n") for line in group.lines)
        if group.section != RECENT:
            return cost
        return max(cost, sum(self._message_cost(turn_of(line)) for line in group.lines))

    def _message_cost(self, message: Message) -> int:
        values = (value for key, value in message.items() if key != "role" and value)
        texts = (v if isinstance(v, str) else orjson.dumps(v).decode() for v in values)
        return _TOKENS_PER_MESSAGE + sum(map(self.count, texts))

    def _size(self, lines: list[Line], messages: list[Message]) -> tuple[int, int]:
        """Of the text, and of the larger of the text and the messages."""
        tokens = self.count(text_of(lines))
        return tokens, max(tokens, sum(map(self._message_cost, messages)))

    def _render(self) -> list[Line]:
        groups = (group for group, _ in self._groups.values())
        lines: list[Line] = []
        for group in sorted(groups, key=lambda group: (_RANKS[group.section], group.place)):
            if HEADINGS[group.section] and not (lines and lines[-1].section == group.section):
                lines.append(Line([HEADINGS[group.section]], section=group.section))
            lines += group.lines
        return lines

    def _omissions(self) -> list[Omission]:
        return [
            Omission(id=key[1], kind=kind, reason=reason, tokens=cost, score=score)
            for key, (kind, reason, cost, score) in self._omitted.items()
            if not self.shows(key)
        ]

    def _reasons(self) -> dict[str, str]:
        groups = (group for group, _ in self._groups.values())
        return {line.id: group.reason for group in groups for line in group.lines if line.id}

    def _costs(self, lines: list[Line], tokens: int) -> dict[str, int]:
        """They add up to `tokens`."""
        costs: Counter[str] = Counter()
        for line in lines:
            costs[line.section or ""] += self.count(line.text + "\n")
        # The text ends without a line break, which its last line was counted with.
        surplus = costs.total() - tokens
        for section in reversed(costs):
            given = min(surplus, costs[section])
            costs[section], surplus = costs[section] - given, surplus - given
        return dict(costs)
