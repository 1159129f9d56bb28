"""How turns read in a context: quoted, cut to an excerpt, or for a tool, shrunk."""

from collections.abc import Mapping
from functools import cached_property

from afterlog.projections.facts import Outdated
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
from afterlog.services.retrieval.context.wording import bullet, date_of, key_of, outdated_mark
from afterlog.services.retrieval.lines import Line, Part, Quote, Said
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
        self._outdated = reading.facts.outdated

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
        if is_whole and not exchange.uses_a_tool and not self._marks(first, exchange):
            lines = [self._plain_line(exchange, section, score)]
        else:
            lines = [self._line(turn, exchange, section, detail, score) for turn in exchange.turns]
        return Group(key_of(first), lines, (*first.order, 1), reason)

    def _plain_line(self, exchange: Exchange, section: str, score: float | None) -> Line:
        """Most lines are a whole turn, which reads the same in every context."""
        turn = exchange.first
        key = "line", turn.id, section, self._reading is self._brief.reading
        line = self._memo.get(
            key, lambda: self._line(turn, exchange, section, Detail.RAW, None), 500 + len(turn.text)
        )
        return Line(line.parts, line.id, line.kind, section, score, text=line.text)

    def _line(
        self, turn: Episode, exchange: Exchange, section: str, detail: Detail, score: float | None
    ) -> Line:
        opening, closing = self._speaker(turn, exchange, section), self._marks(turn, exchange)
        whole = Quote(turn)
        body: list[Part] = [whole]
        if detail < Detail.RAW and is_result(turn):
            named = outline.first_named if (outline := self._outline(turn)) else {}
            body = [Said(self._tools.result(turn, exchange, detail, named), [turn])]
        elif detail < Detail.RAW and exchange.calls and section != RECENT:
            body = [Said(self._tools.calls(exchange, detail), [turn])]
        elif detail < Detail.RAW and can_be_cut(turn) and not exchange.calls:
            body = self._excerpt(turn, section)
        quote = "" if isinstance(body[0], Said) else '"'
        parts: list[Part] = [*opening, f": {quote}", *body, *quote, *closing]
        content, is_call = None, turn is exchange.first and exchange.calls
        if section == RECENT and (closing or body[0] is not whole) and not is_call:
            start, marks = len(opening) + 1, len(parts) - len(closing)
            content = [*range(start, start + len(body)), *range(marks, len(parts))]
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

    def _marks(self, turn: Episode, exchange: Exchange) -> list[Part]:
        marks = self._outdated_mark(turn, exchange)
        if turn.role == "assistant" and (changed := self._brief.predating.of(turn)):
            return [*marks, *predates_mark(changed, turn)]
        return marks

    def _outdated_mark(self, turn: Episode, exchange: Exchange) -> list[Part]:
        if turn.role == "assistant" and self._outdated and not exchange.calls:
            spans = self._outdated.get(turn.id) or self._echoed(turn)
        else:
            spans = self._outdated.get(turn.id, [])
        if spans:
            return outdated_mark(spans, turn)
        outline = self._outline(turn) if exchange.results else None
        return (
            [" [outdated by a later result]"] if outline and turn.id in outline.superseded else []
        )

    def _echoed(self, reply: Episode) -> list[Outdated]:
        """An outdated value is no more current for the agent having repeated it."""
        outline = self._outline(reply)
        if outline is None or not (place := outline.exchanges.place[reply.id]):
            return []
        said = outline.exchanges.all[place - 1].first
        return [
            span
            for span in self._outdated.get(said.id, ())
            if not span.fact.is_task and said.text[span.start : span.end] in reply.text
        ]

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
