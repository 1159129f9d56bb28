"""The session that the context is for: its last turns as spoken, and a rolling summary of the rest.

Tool output goes in at its leanest, and grows back only with what is left of the budget.
"""

from collections.abc import Iterator
from functools import cached_property

from afterlog.projections.rows import Episode
from afterlog.projections.sessions import RECENT_TURNS, Exchange, Session
from afterlog.projections.sessions.outline import OUTCOME, STATEMENT, TURNING_POINT
from afterlog.services.retrieval.context.brief import EARLIER, Brief
from afterlog.services.retrieval.context.packer import OVER_BUDGET, Group, Packer
from afterlog.services.retrieval.context.turns import TurnWriter, can_be_cut
from afterlog.services.retrieval.context.wording import key_of
from afterlog.services.views.compression import Depth, Detail, summary_id, summary_of
from afterlog.services.views.lines import RECENT, Line, Part, is_whole, turn_of

_MOST_TOOL_USES = 40
_MOST_KEY_TURNS = 12
_MOST_REPORTED = 50
_LONGEST_TOKEN = 12
"""In characters, but for freaks. Longer text is not even counted."""


class Conversation:
    def __init__(self, brief: Brief, packer: Packer) -> None:
        self._brief = brief
        self._packer = packer
        self._session = brief.session if brief.call.recent else Session(brief.session.id)
        self._outline = self._session.outline
        self._writer = TurnWriter(brief, brief.reading)
        self._window = list(self._last_exchanges())
        """The latest first."""
        self._reached = 0
        self._details: dict[str, tuple[Exchange, Detail, str]] = {}
        self._header: list[Part] | None = None
        self._covered: list[str] = []

    def offer_recent(self, most: int = RECENT_TURNS) -> None:
        """No further than the first that does not fit, so that there are no gaps."""
        while self._reached < min(most, len(self._window)):
            exchange = self._window[self._reached]
            if exchange.calls and not exchange.results:
                self._packer.omit(key_of(exchange.first), "message", "a call without its result")
            elif not self._offer_latest(exchange):
                return
            self._reached += 1

    def offer_requests(self) -> None:
        """What the user said last and first, however much the agent has done since."""
        last = next((turn for turn in reversed(self._session.turns) if turn.role == "user"), None)
        for turn in filter(None, (last, self._outline.opening)):
            if turn.id not in self._brief.reading.facts.outdated:
                self._offer_earlier(self._outline.exchanges.of(turn), "key turn")

    def offer_tool_results(self) -> None:
        """Those that brought the most new ids come first, and then the latest."""
        latest, news = self._outline.tool_uses[: -_MOST_TOOL_USES - 1 : -1], self._outline.news
        for exchange in sorted(latest, key=lambda e: -sum(news[turn.id] for turn in e.turns)):
            results = exchange.results or [exchange.first]
            if all(result.id in self._outline.superseded for result in results):
                for turn in exchange.turns:
                    self._packer.omit(key_of(turn), turn.kind, "superseded")
            elif any(result.text.strip() for result in results):
                self._offer_earlier(exchange, "tool result")

    def offer_key_turns(self) -> None:
        outline, outdated = self._outline, self._brief.reading.facts.outdated
        by_worth = (outline.key_turns[worth] for worth in (TURNING_POINT, OUTCOME, STATEMENT))
        latest = [turn for turns in by_worth for turn in reversed(turns[-_MOST_KEY_TURNS:])]
        for turn in latest:
            if turn.id not in outdated:
                self._offer_earlier(outline.exchanges.of(turn), "key turn")

    def offer_detail(self, most: Detail = Detail.RAW) -> None:
        """Gives back what was shrunk or cut, a level at a time and the latest first."""
        for detail in map(Detail, range(Detail.KEYS, most + 1)):
            held = sorted(self._details.values(), key=lambda h: h[0].first.order, reverse=True)
            for exchange, present, reason in held:
                section = self._packer.section_of(key_of(exchange.first))
                worth_it = detail < Detail.RAW if exchange.uses_a_tool else detail == Detail.RAW
                if section and present < detail and (worth_it or section == RECENT):
                    self._offer(exchange, section, reason, detail)

    def offer_summary(self) -> None:
        """Heads the earlier turns. The first offer holds its place, and later ones recount."""
        if not self._session.turns:
            return
        packer, turns = self._packer, self._session.turns
        key = key_of(self._session.first, summary_id(self._session))
        left_out = len(turns) - packer.count_shown(key[0], self._outline.exchanges.place)
        left_out -= self._wordless if left_out else 0
        if left_out <= 0:
            packer.remove(key)
        elif self._header is not None:
            if packer.section_of(key):
                packer.offer(self._summary(key, self._header, left_out))
        else:
            facts = self._brief.reading.facts
            said, self._covered = summary_of(
                self._session, facts, Depth.HEADING, lambda item: packer.shows((key[0], item))
            )
            self._header = [" ", said] if said.text else []
            if not packer.offer(self._summary(key, self._header, left_out)):
                self._header, self._covered = [], []
                packer.offer(self._summary(key, [], left_out))

    def report_the_rest(self) -> None:
        for turn in self._session.turns[: -_MOST_REPORTED - 1 : -1]:
            self._packer.omit(key_of(turn), turn.kind, "summarised")

    @cached_property
    def _wordless(self) -> int:
        return sum(map(_is_wordless, self._outline.exchanges.all))

    def _summary(self, key: tuple[str, str], header: list[Part], left_out: int) -> Group:
        note = f"- {left_out} of {len(self._session.turns)} turns left out."
        line = Line([note, *header], key[1], "summary", EARLIER)
        return Group(key, [line], (), "rolling summary", self._covered)

    def _last_exchanges(self) -> Iterator[Exchange]:
        turns = 0
        for exchange in reversed(self._outline.exchanges.all):
            if _is_wordless(exchange):
                continue
            if turns and turns + len(exchange.turns) > RECENT_TURNS:
                return
            turns += len(exchange.turns)
            yield exchange

    def _offer_latest(self, exchange: Exchange) -> bool:
        section = RECENT if self._is_chat(exchange) else EARLIER
        details = [Detail.RAW, Detail.KEYS] if can_be_cut(exchange.first) else [Detail.RAW]
        if exchange.uses_a_tool:
            # The very last result is what the agent is about to act on.
            details = [Detail.IDS] if self._reached else [Detail.MAIN, Detail.KEYS, Detail.IDS]
        return any(self._offer(exchange, section, "recent", detail) for detail in details)

    def _is_chat(self, exchange: Exchange) -> bool:
        """Whether a chat API would take it. Anything else is quoted among the earlier turns."""
        if not exchange.uses_a_tool:
            return exchange.first.kind == "message"
        lines = self._writer.group(exchange, RECENT, "", Detail.IDS).lines
        return is_whole([turn_of(line) for line in lines])

    def _offer_earlier(self, exchange: Exchange, reason: str) -> None:
        if not (self._packer.shows(key_of(exchange.first)) or _is_wordless(exchange)):
            self._offer(exchange, EARLIER, reason, Detail.IDS)

    def _offer(self, exchange: Exchange, section: str, reason: str, detail: Detail) -> bool:
        first = exchange.first
        if detail == Detail.RAW and _length(exchange.turns) > _LONGEST_TOKEN * self._packer.budget:
            self._packer.omit(key_of(first), first.kind, OVER_BUDGET)
            return False
        if not self._packer.offer(self._writer.group(exchange, section, reason, detail)):
            return False
        if exchange.uses_a_tool or can_be_cut(first):
            self._details[first.id] = exchange, detail, reason
        return True


def _is_wordless(exchange: Exchange) -> bool:
    """As reasoning and a provider's markers are. Chat APIs refuse an empty turn."""
    return not (exchange.first.text or exchange.uses_a_tool)


def _length(turns: list[Episode]) -> int:
    return sum(len(turn.text) for turn in turns)
