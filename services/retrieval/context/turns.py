"""How turns read in a context: quoted, cut to an excerpt, or for a tool, shrunk."""

import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from afterlog.api.chat_formats import chat_form, rendering_of, segments_of, speaker_of
from afterlog.projections.facts import Interval
from afterlog.projections.rows import Episode
from afterlog.projections.sessions import Exchange
from afterlog.projections.sessions.outline import Outline
from afterlog.projections.sessions.tool_calls import is_result, parsed
from afterlog.projections.text.terms import query_terms
from afterlog.services.retrieval.context import brief as sections
from afterlog.services.retrieval.context.brief import Brief
from afterlog.services.retrieval.context.packer import Group, Packer
from afterlog.services.retrieval.context.wording import (
    bullet,
    current_groups,
    date_of,
    key_of,
    outdated_in,
    outdated_mark,
)
from afterlog.services.views.compression import Detail, excerpt, shrink, words_of
from afterlog.services.views.lines import RECENT, Line, Part, Quote, Said, on_one_line
from afterlog.services.views.outdated import Stale
from afterlog.services.views.policies import predates_mark
from afterlog.services.views.reads import Reading
from afterlog.services.views.view import Memo

_TURNS_IN_FOCUS = 12
_LONGEST_IN_FOCUS = 2000
_PLAIN_ARGUMENT = 60
_LONGEST_QUERY = 2000
_EXCERPT_BYTES = 700
_DATED = (sections.RECALLED, sections.REQUIRED)
_SENTENCE_END = re.compile(r"[.!?]+\s+|[。！？\n]+\s*")
_AROUND, _FEW_BYTES = 80, 12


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


def offer_fact(
    group: Group, fact: Interval, reading: Reading, brief: Brief, packer: Packer
) -> bool:
    """A constraint goes in even where its quotation does not fit. Any other fact stays with it."""
    quoting = _with_own_words(group, fact, reading, brief, packer)
    may_stand_bare = quoting is not group and fact.kind.is_critical
    return packer.offer(quoting) or (may_stand_bare and packer.offer(group))


def _with_own_words(
    group: Group, fact: Interval, reading: Reading, brief: Brief, packer: Packer
) -> Group:
    """Adds the sentence that the learned reader took a fact from, since it may have misread it.

    "home: Lyon" may be a holiday. Not for an id, nor where the sentence is in sight or outdated.
    """
    said = fact.latest
    turn = reading.view.episode_by_id.get(said.message_id)
    if not (turn and said.source == "user" and said.rule.startswith("reader.")):
        return group
    in_sight = packer.shows(key_of(turn)) or (
        brief.call.recent and turn.session == brief.session.id
    )
    if in_sight or fact.kind.is_identifier:
        return group
    start, end = _sentence_around(turn.text, said.span_start, said.span_end)
    adds_words = len(turn.text[start:end].encode()) > len(said.value.encode()) + _FEW_BYTES
    if not adds_words or outdated_in(turn, reading, turn.text[start:end]):
        return group
    (line,) = group.lines
    parts = [*line.parts, '. Their words: "', Quote(turn, start, end), '"']
    covers = [turn.id] if turn.text[start:end] == turn.text.strip() else []
    return group._replace(
        lines=[Line(parts, line.id, line.kind, line.section, line.score)], covers=covers
    )


def _sentence_around(text: str, start: int, end: int) -> tuple[int, int]:
    """Or as many whole words of it as are near."""
    first, last = max(start - _AROUND, 0), min(end + _AROUND, len(text))
    ends_before = [match.end() for match in _SENTENCE_END.finditer(text, first, start)]
    if ends_before:
        first = ends_before[-1]
    elif first:
        first = text.find(" ", first, start) + 1 or first
    if end_after := _SENTENCE_END.search(text, end, last):
        last = end_after.start() + len(end_after[0].rstrip())
    elif last < len(text):
        last = max(text.rfind(" ", end, last), end)
    return first, last


def can_be_cut(turn: Episode) -> bool:
    return len(turn.text) > _EXCERPT_BYTES // 2 and len(turn.text.encode()) > 1.6 * _EXCERPT_BYTES


class TurnWriter:
    """Words one subject's turns. For plain talk, any detail short of RAW means an excerpt."""

    def __init__(self, brief: Brief, reading: Reading) -> None:
        self._brief = brief
        self._reading = reading
        self._memo = reading.view.memo
        self._tools = ToolWriter(brief, reading.view.memo)

    def exchange_of(self, turn: Episode) -> Exchange:
        outline = self._outline(turn)
        return outline.exchanges.of(turn) if outline else Exchange(turn, [])

    def group(
        self,
        exchange: Exchange,
        section: str,
        reason: str,
        detail: Detail = Detail.RAW,
        score: float | None = None,
    ) -> Group:
        first = exchange.first
        is_whole = detail == Detail.RAW or not can_be_cut(first)
        lines, all_stale = [], []
        for turn in exchange.turns:
            body = self._body(turn, exchange, section, detail)
            stale = outdated_in(turn, self._reading, _shown(body))
            marks = self._marks(turn, exchange, stale)
            if is_whole and not exchange.uses_a_tool and not marks:
                lines.append(self._plain_line(exchange, section, score))
            else:
                lines.append(self._line(turn, exchange, section, body, marks, score))
            all_stale += stale
        needs = current_groups(all_stale, self._brief)
        return Group(key_of(first), lines, (*first.order, 1), reason, needs=needs)

    def _plain_line(self, exchange: Exchange, section: str, score: float | None) -> Line:
        """Most lines are a whole turn, which reads the same in every context."""
        turn = exchange.first
        key = "line", turn.id, section, self._reading is self._brief.reading
        line = self._memo.get(
            key,
            lambda: self._line(turn, exchange, section, [Quote(turn)], [], None),
            500 + len(turn.text),
        )
        return Line(line.parts, line.id, line.kind, section, score, text=line.text)

    def _body(self, turn: Episode, exchange: Exchange, section: str, detail: Detail) -> list[Part]:
        if detail < Detail.RAW and is_result(turn):
            named = outline.first_named if (outline := self._outline(turn)) else {}
            return [Said(self._tools.result(turn, exchange, detail, named), [turn])]
        if detail < Detail.RAW and exchange.calls and section != RECENT:
            return [Said(self._tools.calls(exchange, detail), [turn])]
        if detail < Detail.RAW and can_be_cut(turn) and not exchange.calls:
            return self._excerpt(turn, section)
        return [Quote(turn)]

    def _line(
        self,
        turn: Episode,
        exchange: Exchange,
        section: str,
        body: list[Part],
        closing: list[Part],
        score: float | None,
    ) -> Line:
        opening = self._speaker(turn, exchange, section)
        quote = "" if isinstance(body[0], Said) else '"'
        parts: list[Part] = [*opening, f": {quote}", *body, *quote, *closing]
        content = None
        if section == RECENT and (closing or _shown(body) is not None):
            start, marks = len(opening) + 1, len(parts) - len(closing)
            # A call's arguments are passed on in their own field, so its content is only the mark.
            only_calls = turn is exchange.first and exchange.calls and not _has_words(turn)
            content = [*range(start, start + (0 if only_calls else len(body)))]
            content += range(marks, len(parts))
        return Line(parts, turn.id, turn.kind, section, score, content=content)

    def _speaker(self, turn: Episode, exchange: Exchange, section: str) -> list[Part]:
        if turn is not exchange.first:
            if len(exchange.calls) > 1 and turn.name:
                return ["  result of ", Quote(turn, of="name")]
            return ["  result"]
        *start, last = bullet(turn, self._reading)
        indent = "  " if section == sections.SUMMARIES else ""
        date = f"{date_of(turn)} " if section in _DATED or turn.kind == "summary" else ""
        speaker = f"{last}{date}{'agent called' if exchange.calls else turn.role}"
        parts: list[Part] = [*start, speaker if start else indent + speaker]
        return [*parts, " ", Quote(turn, of="name")] if turn.name else parts

    def _marks(self, turn: Episode, exchange: Exchange, stale: list[Stale]) -> list[Part]:
        marks = outdated_mark(stale, turn)
        outline = self._outline(turn) if exchange.results and not marks else None
        if outline and turn.id in outline.superseded:
            marks.append(" [outdated by a later result]")
        if turn.role == "assistant" and (changed := self._brief.predating.of(turn)):
            return [*marks, *predates_mark(changed, turn)]
        return marks

    def _outline(self, turn: Episode) -> Outline | None:
        session = self._reading.view.working.by_id.get(turn.session)
        return session.outline if session and turn.kind != "summary" else None

    def _excerpt(self, turn: Episode, section: str) -> list[Part]:
        text, query = turn.text, self._brief.call.query if section in _DATED else None
        length = _EXCERPT_BYTES * len(text) // len(text.encode())
        wanted = self._wanted if query else {}
        key = "excerpt", turn.id, frozenset(wanted)
        start, end = self._memo.get(key, lambda: excerpt(text, wanted, length), 60 * len(wanted))
        parts: list[Part] = ["…"] if start else []
        return [*parts, Quote(turn, start, end), *(["…"] if end < len(text) else [])]

    @cached_property
    def _wanted(self) -> Mapping[str, float]:
        return query_terms((self._brief.call.query or "")[:_LONGEST_QUERY])


def _shown(body: list[Part]) -> str | None:
    """None if it is the whole turn."""
    if len(body) == 1 and isinstance(body[0], Quote) and body[0].end is None:
        return None
    return "".join(part if isinstance(part, str) else part.text for part in body)


def _has_words(call: Episode) -> bool:
    return bool(chat_form(call.message).get("content"))
