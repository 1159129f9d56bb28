"""What matters most in a session, kept up turn by turn so that a summary never reads them all."""

import re
from collections import Counter
from typing import Any, NamedTuple

import orjson

from afterlog.projections.rows import Episode
from afterlog.projections.sessions.tool_calls import (
    Exchange,
    Exchanges,
    has_failed,
    id_type,
    is_result,
    parsed,
)

# What working memory takes from one turn: its entities, its intent and a tool's typed result.


_MOST_FIELDS = 100
_LONGEST_ID = 64


class Mention(NamedTuple):
    type: str
    value: str
    confidence: float
    turn: Episode

    @property
    def key(self) -> tuple[str, str]:
        return self.type, self.value.casefold()


class IntentShown(NamedTuple):
    name: str
    confidence: float
    turn: Episode
    start: int
    end: int

    @property
    def phrase(self) -> str:
        return self.turn.text[self.start : self.end]


def typed_result(turn: Episode) -> dict[str, Any]:
    """The fields of a tool's result, if it is a JSON object and no failure."""
    result = parsed(turn.text) if is_result(turn) else None
    if not isinstance(result, dict) or has_failed(result):
        return {}
    return dict(list(result.items())[:_MOST_FIELDS])


def mentions_in(turn: Episode, result: dict[str, Any]) -> list[Mention]:
    """A typed result labels its own ids. All else in it is detail that nobody has spoken of."""
    if result:
        return [
            Mention(kind, str(value), 1.0, turn)
            for key, value in result.items()
            if type(value) in (str, int) and 0 < len(str(value)) <= _LONGEST_ID
            if (kind := id_type(key))
        ]
    found = orjson.loads(turn.entities) if len(turn.entities) > len("[]") else ()
    return [Mention(one["type"], one["value"], one["confidence"], turn) for one in found]


def intent_in(turn: Episode) -> IntentShown | None:
    if not turn.intent:
        return None
    found = orjson.loads(turn.intent)
    return IntentShown(found["name"], found["confidence"], turn, found["start"], found["end"])


_SUBSTANTIAL_BYTES = 24
_LONGEST_ACTION = 300

_CODE = re.compile(r'"((?=[\w-]{0,64}\d)(?=[\w-]{0,64}[A-Za-z])[\w-]{4,64})"(?!:)', re.ASCII)
_REPORTS_AN_OUTCOME = re.compile(
    r"\b(?:I|we)(?: have|'ve|’ve) (?:\w+ly |now |just |also |gone ahead and )?(?:\w+ed|sent|made)\b"
    r"|\b(?:has|have) been (?:\w+ly )?(?:\w+ed|sent|made)\b|\b(?:I|we)(?: will|'ll|’ll) "
    r"(?!need|be happy|be glad|check|look|see)|\b(?:I see|it looks like|unfortunately)\b"
    r"|\b(?:cannot|can't|unable to|not eligible)\b|已为|已帮|已经|已发|成功|无法|我们会|我会|将在",
    re.IGNORECASE,
)

OPENING, TURNING_POINT, OUTCOME, STATEMENT = 4, 3, 2, 1
"""How much a turn is worth keeping verbatim."""


class Outline:
    def __init__(self) -> None:
        self.exchanges = Exchanges()
        self.opening: Episode | None = None
        """The user's first turn that says something."""
        self.key_turns: dict[int, list[Episode]] = {TURNING_POINT: [], OUTCOME: [], STATEMENT: []}
        """By their worth, each list oldest first."""
        self.tool_uses: list[Exchange] = []
        self.actions: Counter[str] = Counter()
        """How often each tool has succeeded."""
        self.action_turns: dict[str, Episode] = {}
        self.superseded: set[str] = set()
        """The results that a later one replaces: for the same call, or about the same thing."""
        self.first_named: dict[str, str] = {}
        """For each code that a tool has given, the id of the result that first did."""
        self.news: Counter[str] = Counter()
        """For each result, how many codes it was the first to give."""
        self._latest: dict[str, tuple[Episode, set[str]]] = {}
        self._named: set[tuple[str, str]] = set()

    def __len__(self) -> int:
        return len(self.exchanges.place)

    def add(self, turn: Episode) -> None:
        """Takes turns in the order in which they happened."""
        self.exchanges.add(turn)
        exchange = self.exchanges.of(turn)
        if is_result(turn):
            self._add_result(turn, exchange)
        elif not exchange.calls and (worth := self._worth(turn)):
            if worth == OPENING:
                self.opening = turn
            else:
                self.key_turns[worth].append(turn)

    def _worth(self, turn: Episode) -> int:
        size = len(turn.text.encode())
        if turn.kind == "event":
            return OUTCOME
        if turn.role == "assistant":
            return OUTCOME if _REPORTS_AN_OUTCOME.search(turn.text) else 0
        if turn.role != "user":
            # Not the prompt that opens a session, but a note of what the application has done.
            return OUTCOME if len(self) > 1 and size <= _LONGEST_ACTION else 0
        is_new = self._names_something_new(turn)
        if self.opening is None and (turn.intent or size >= _SUBSTANTIAL_BYTES):
            return OPENING
        if is_new or any(character.isdigit() for character in turn.text[:_LONGEST_ACTION]):
            return TURNING_POINT
        return STATEMENT if size >= _SUBSTANTIAL_BYTES else 0

    def _names_something_new(self, turn: Episode) -> bool:
        known, shown = len(self._named), intent_in(turn)
        self._named.update(mention.key for mention in mentions_in(turn, {}))
        if shown:
            self._named.add(("intent", shown.name))
        return len(self._named) > known

    def _add_result(self, turn: Episode, exchange: Exchange) -> None:
        if len(exchange.results) <= 1:
            self.tool_uses.append(exchange)
        result, call = parsed(turn.text), exchange.call_for(turn)
        if not result or has_failed(result):
            return
        for code in _CODE.findall(turn.text):
            if code not in self.first_named:
                self.first_named[code] = turn.id
                self.news[turn.id] += 1
        if call:
            self.actions[call.name] += 1
            self.action_turns[call.name] = exchange.first
            self._replace(f"{call.name}({call.arguments})", turn, set())
        if isinstance(result, dict) and (owner := _owner(result)):
            self._replace(owner, turn, set(result))

    def _replace(self, topic: str, turn: Episode, fields: set[str]) -> None:
        earlier, its_fields = self._latest.get(topic, (None, set()))
        if earlier and its_fields <= fields:
            self.superseded.add(earlier.id)
        self._latest[topic] = turn, fields


def _owner(result: dict[str, Any]) -> str:
    """Two results are about the same thing only if all of their ids agree."""
    ids = [f"{key}={value}" for key, value in result.items() if key == "id" or id_type(key)]
    return " ".join(sorted(ids))
