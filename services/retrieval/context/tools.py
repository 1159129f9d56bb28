"""A tool's call and its result, shrunk together so that neither repeats the other."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from afterlog.projections.message_shapes import speaker_of
from afterlog.projections.message_text import rendering_of, segments_of
from afterlog.projections.rows import Episode
from afterlog.projections.sessions import Exchange
from afterlog.projections.sessions.tools import parsed
from afterlog.services.retrieval.compression import Detail, shrink, words_of
from afterlog.services.retrieval.context.brief import Brief
from afterlog.services.retrieval.lines import on_one_line
from afterlog.services.retrieval.memo import Memo

_TURNS_IN_FOCUS = 12
_LONGEST_IN_FOCUS = 2000
_PLAIN_ARGUMENT = 60


class ToolWriter:
    def __init__(self, brief: Brief, memo: Memo) -> None:
        self._brief = brief
        self._memo = memo

    def result(
        self, turn: Episode, exchange: Exchange, detail: Detail, named: Mapping[str, str]
    ) -> str:
        """`named` says which result first gave each code."""

        def shrunk() -> str:
            results, said = _apart(turn)
            data, call = parsed(results), exchange.call_for(turn)
            if call and isinstance(call.arguments, dict):
                data = _without_repeats(data, call.arguments)
            whole = shrink(data, Detail.ALL, focus)
            if detail == Detail.IDS and isinstance(data, dict):
                data = _without_old_ids(data, lambda code: named.get(code, turn.id) != turn.id)
            text = whole if detail == Detail.ALL else shrink(data, detail, focus)
            is_all = isinstance(data, str) or text == whole
            text = text if is_all else f"{text} …"
            return f'{text} user: "{on_one_line(said)}"' if said else text

        focus = self._focus_on(turn)
        return self._memo.get(("result", turn.id, detail, focus), shrunk, len(turn.text))

    def calls(self, exchange: Exchange, detail: Detail) -> str:
        def shrunk() -> str:
            calls = []
            for call in exchange.calls:
                given = call.arguments
                if isinstance(given, dict) and len(exchange.results) == 1:
                    given = _without_echoes(given, parsed(exchange.results[0].text))
                calls.append(f"{on_one_line(call.name)}({_arguments(given, detail, focus)})")
            return "; ".join(calls)

        first, focus = exchange.first, self._focus_on(exchange.first)
        key = "calls", first.id, len(exchange.results), detail, focus
        return self._memo.get(key, shrunk, len(first.text))

    def _focus_on(self, turn: Episode) -> frozenset[str]:
        """Only the words that it holds can change how it shrinks, and they seldom change."""
        words = self._memo.get(("words", turn.id), lambda: words_of(turn.text), 4 * len(turn.text))
        return words & self._focus

    @cached_property
    def _focus(self) -> frozenset[str]:
        """What the user has asked about lately."""
        turns = self._brief.session.turns[-4 * _TURNS_IN_FOCUS :]
        said = [t for t in turns if t.role == "user"][-_TURNS_IN_FOCUS:]
        texts = [self._brief.call.query or "", *(turn.text for turn in said)]
        return words_of(" ".join(text[:_LONGEST_IN_FOCUS] for text in texts))


def _apart(result: Episode) -> tuple[str, str]:
    """What tools gave, and what the user said in the same message, which is not to be shrunk."""
    message, text = result.message, result.text
    if speaker_of(message) != "user":
        return text, ""
    segments = segments_of(message, rendering_of(message, text))
    results = [text[start:end] for role, start, end in segments if role != "user"]
    said = [text[start:end] for role, start, end in segments if role == "user"]
    return "\n".join(results), " ".join(said)[:_LONGEST_IN_FOCUS]


def _arguments(given: Any, detail: Detail, focus: frozenset[str]) -> str:
    """A call's plain arguments say whose the result is, so they all stay."""
    if not isinstance(given, dict):
        return shrink(given, detail, focus) if given else ""
    plain = {
        key: value
        for key, value in given.items()
        if not isinstance(value, dict | list) and len(str(value)) < _PLAIN_ARGUMENT
    }
    rest = {key: value for key, value in given.items() if key not in plain and value}
    parts = [(plain, Detail.ALL), (rest, detail)]
    return ", ".join(shrink(fields, level, focus) for fields, level in parts if fields)


def _without_repeats(result: Any, arguments: dict[str, Any]) -> Any:
    """The call, which stands just above, has told what holds of the result or of all its rows."""
    rows = result if isinstance(result, list) else [result]
    if not all(isinstance(row, dict) for row in rows):
        return result
    plain = {key: value for key, value in arguments.items() if not isinstance(value, dict | list)}
    told = {key for key, value in plain.items() if all(row.get(key) == value for row in rows)}
    rest = [{key: value for key, value in row.items() if key not in told} for row in rows]
    return (rest if rows is result else rest[0]) if all(rest) else result


def _without_old_ids(result: dict[str, Any], is_old: Callable[[str], bool]) -> dict[str, Any]:
    """Fields that only point at what an earlier result gave, as an order does at its customer."""

    def points_back(value: Any) -> bool:
        if isinstance(value, str):
            return is_old(value)
        inner = (
            value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        )
        texts = [each for each in inner if not isinstance(each, int | float | None)]
        return bool(texts) and all(map(points_back, texts))

    return {k: v for k, v in result.items() if k == "id" or not points_back(v)} or result


def _without_echoes(arguments: dict[str, Any], result: Any) -> dict[str, Any]:
    """A list or an object that the result gives back is shown there."""
    echoed = result.keys() if isinstance(result, dict) else ()
    return {k: v for k, v in arguments.items() if k not in echoed or not isinstance(v, dict | list)}
