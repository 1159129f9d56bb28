"""What working memory takes from one turn: its entities, its intent and a tool's typed result."""

from typing import Any, NamedTuple

import orjson

from afterlog.projections.rows import Episode
from afterlog.projections.sessions.tools import has_failed, id_type, is_result, parsed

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
