"""How turns read in a context: quoted, cut to an excerpt, or for a tool, shrunk."""

from collections.abc import Mapping
from functools import cached_property

from afterlog.projections.message_shapes import chat_form
from afterlog.projections.rows import Episode
from afterlog.projections.sessions import Exchange
from afterlog.projections.sessions.outline import Outline
from afterlog.projections.sessions.tools import is_result
from afterlog.projections.text.terms import query_terms
from afterlog.services.policies.wording import predates_mark
from afterlog.services.retrieval.chat import RECENT
from afterlog.services.retrieval.compression import Detail, excerpt
from afterlog.services.retrieval.context import sections
from afterlog.services.retrieval.context.brief import Brief
from afterlog.services.retrieval.context.packer import Group
from afterlog.services.retrieval.context.tools import ToolWriter
from afterlog.services.retrieval.context.wording import (
    bullet,
    current_groups,
    date_of,
    key_of,
    outdated_in,
    outdated_mark,
)
from afterlog.services.retrieval.lines import Line, Part, Quote, Said
from afterlog.services.retrieval.outdated import Stale
from afterlog.services.retrieval.reads import Reading

_LONGEST_QUERY = 2000
_EXCERPT_BYTES = 700
_DATED = (sections.RECALLED, sections.REQUIRED)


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
