"""What matches the query, with the turns that it cannot be understood without."""

from collections.abc import Iterator
from itertools import islice, takewhile

from afterlog.projections.facts import Interval
from afterlog.projections.facts.retractions import topic_of
from afterlog.projections.rows import Episode
from afterlog.projections.sessions import Exchange, Task
from afterlog.projections.text.terms import topic_terms
from afterlog.services.ranking.conversation import THOUGHT_US
from afterlog.services.ranking.cues import asks
from afterlog.services.retrieval.context import wording
from afterlog.services.retrieval.context.brief import RECALLED, SUMMARIES, Brief
from afterlog.services.retrieval.context.packer import OVER_BUDGET, Key, Packer
from afterlog.services.retrieval.context.turns import TurnWriter, can_be_cut, offer_fact
from afterlog.services.retrieval.matches import Match
from afterlog.services.views.compression import Detail

_CONTENDERS = 10
"""So many of the best are worth the place of anything else. Weak ones among them are reported."""
_MOST_DOUBTFUL = 20
_MOST_TO_SET_RIGHT = 3
"""If one of so many of the best tells of a value that has changed, the query is about that."""
_TOP_SHARE = 0.08
_LEAD = 1.0
_MARGIN = 8.0
_LEAST_AKIN = 0.02
_BARE_BYTES = 40
_QUESTION_BYTES = 120
_SHORTEST_TURN = 12
_FRAGMENTS = 3
_ON_TOPIC = 2
_ENOUGH_TO_TELL = 1000


class Recalled:
    def __init__(self, brief: Brief, packer: Packer) -> None:
        self._brief = brief
        self._packer = packer
        self._writers = {r.view.subject_hash: TurnWriter(brief, r) for r in brief.reading.all}
        self._texts: set[tuple[str, str, str]] = set()
        self._shrunk: list[tuple[Match, Exchange]] = []
        self.confidence = max((match.scored.relevance for match in brief.matches), default=0)
        wanted = [m for m in brief.matches if brief.call.recent or not self._is_of_this_session(m)]
        self._matches = self._topic_first(list(self._strong(wanted)))

    def offer_current_values(self) -> None:
        """Of what the query is about, if that has changed. Old turns often match it better."""
        brief = self._brief
        stale = list(brief.reading.facts.replaced.repeated_in(brief.call.query or ""))
        for match in self._matches[:_MOST_TO_SET_RIGHT]:
            found, replaced = match.found, match.reading.facts.replaced
            if isinstance(found, Interval) and topic_of(found.latest) in replaced.topics:
                self._offer(match)
            elif isinstance(found, Episode):
                stale += wording.outdated_in(found, match.reading, found.text[:_ENOUGH_TO_TELL])
        self._packer.offer_first(wording.current_groups(stale, brief))

    def offer_facts(self) -> None:
        """Those that say more than one turn does. The others take their chance with the turns."""
        for place, match in enumerate(self._matches):
            fact = match.found
            if isinstance(fact, Interval) and (
                match.related or (place < _CONTENDERS and not _only_repeats_a_turn(fact))
            ):
                self._offer(match)

    def offer_best(self) -> None:
        """This session's own turns have other ways in."""
        for match in self._matches[:_CONTENDERS]:
            if not self._is_of_this_session(match):
                self._offer(match)

    def offer_all(self) -> None:
        for match in self._matches:
            self._offer(match)

    def offer_detail(self) -> None:
        for match, exchange in self._shrunk:
            key = wording.key_of(exchange.first)
            fits = len(exchange.first.text) < _SHORTEST_TURN * self._packer.budget
            if fits and self._packer.section_of(key) == RECALLED:
                self._offer_exchange(
                    match, exchange, Detail.ALL if exchange.uses_a_tool else Detail.RAW
                )

    def _strong(self, matches: list[Match]) -> Iterator[Match]:
        threshold, doubtful = self._brief.threshold, self._brief.doubtful
        is_sure = self.confidence >= threshold
        # Beside a sure match, only the likelier of the doubtful ones are worth their place.
        plausible = (doubtful + threshold) / 2 if is_sure else doubtful
        for place, match in enumerate(matches):
            # A doubtful fact would only take the place of the turn that it was read from.
            is_read = isinstance(match.found, Interval) and _only_repeats_a_turn(match.found)
            least = plausible if place < _MOST_DOUBTFUL and not is_read else threshold
            if match.scored.relevance >= least or (
                self.confidence >= doubtful and _stands_out(place, matches)
            ):
                yield match
            elif place < _CONTENDERS:
                self._packer.omit(_key(match), match.kind, "weak match", match.scored.score)

    def _topic_first(self, matches: list[Match]) -> list[Match]:
        """In "Which address will it go to?", all that names "it" would crowd out the address."""
        asked = self._brief.asked
        if not (asked and asked.reference and asked.reference.leans):
            return matches
        topic = topic_terms(asked.text).keys()
        on_topic = (
            match
            for match in matches
            if isinstance(match.found, Episode)
            and not self._is_of_this_session(match)
            and not topic.isdisjoint(topic_terms(match.found.text[:_ENOUGH_TO_TELL]))
        )
        first = list(islice(on_topic, _ON_TOPIC))
        return [*first, *(match for match in matches if all(match is not m for m in first))]

    def _is_of_this_session(self, match: Match) -> bool:
        turn = match.found
        own = match.reading is self._brief.reading
        return own and isinstance(turn, Episode) and turn.session == self._brief.session.id

    def _is_evident(self, match: Match) -> bool:
        fact = match.found
        if not (isinstance(fact, Interval) and _only_repeats_a_turn(fact)) or match.related:
            return False
        return self._packer.shows((fact.latest.subject_hash, fact.latest.message_id))

    def _offer(self, match: Match) -> None:
        found, reading, score = match.found, match.reading, match.scored.score
        if self._packer.shows(key := _key(match)) or self._is_evident(match):
            return
        if self._packer.room < _SHORTEST_TURN:
            self._packer.omit(key, match.kind, OVER_BUDGET, score)
        elif isinstance(found, Interval):
            group = wording.fact_group(found, reading, self._brief, _reason(match), score)
            offer_fact(group, found, reading, self._brief, self._packer)
        elif isinstance(found, Task):
            self._packer.offer(
                wording.task_group(found, reading, self._brief, _reason(match), SUMMARIES)
            )
        elif isinstance(found, Episode):
            self._offer_turn(match, found)

    def _offer_turn(self, match: Match, turn: Episode) -> None:
        exchange = self._writers[turn.subject_hash].exchange_of(turn)
        said = turn.role, turn.name, turn.text
        if said in self._texts or (exchange.calls and not exchange.results):
            reason = "a repeat" if said in self._texts else "a call without its result"
            self._packer.omit(_key(match), match.kind, reason, match.scored.score)
        elif self._offer_exchange(match, exchange, Detail.MAIN):
            self._texts.add(said)
            if exchange.uses_a_tool or can_be_cut(turn):
                self._shrunk.append((match, exchange))
            self._offer_neighbour(match, turn)

    def _offer_exchange(self, match: Match, exchange: Exchange, detail: Detail) -> bool:
        writer, score = self._writers[exchange.first.subject_hash], match.scored.score
        section = SUMMARIES if match.kind == "summary" else RECALLED
        return self._packer.offer(writer.group(exchange, section, _reason(match), detail, score))

    def _offer_neighbour(self, match: Match, turn: Episode) -> None:
        if turn.kind != "message":
            return
        writer = self._writers[turn.subject_hash]
        for other in filter(None, [_needed_neighbour(turn, match), *_same_thought(turn, match)]):
            if not other.uses_a_tool and not self._packer.shows(wording.key_of(other.first)):
                self._packer.offer(writer.group(other, RECALLED, "neighbour", Detail.MAIN))


def _stands_out(place: int, matches: list[Match]) -> bool:
    """In a long history, a story is told in turns that share no word with the query.

    They score well by their neighbours, speaker and date: near the best, and clear of the crowd.
    """
    match, best, crowd = matches[place], matches[0].scored.score, matches[-1].scored.score
    near_the_top = place < _TOP_SHARE * len(match.reading.view.episodes) - 1
    is_akin = match.scored.relevance >= _LEAST_AKIN
    return near_the_top and is_akin and match.scored.score >= max(best - _MARGIN, crowd + _LEAD)


def _only_repeats_a_turn(fact: Interval) -> bool:
    return len(fact.statements) == 1 and bool(fact.latest.message_id) and not fact.replaces


def _needed_neighbour(turn: Episode, match: Match) -> Exchange | None:
    """The answer to a mere question, or the question that a bare answer is to."""
    size = len(turn.text[: 2 * _QUESTION_BYTES].encode())
    if size > _QUESTION_BYTES:
        return None
    exchanges = match.reading.view.working.by_id[turn.session].outline.exchanges
    place = exchanges.place[turn.id]
    if asks(turn.text):
        later = exchanges.all[place + 1 : place + 4]
        return next((e for e in later if _is_reply(e.first, turn) and not e.uses_a_tool), None)
    earlier = reversed(exchanges.all[max(place - 2, 0) : place]) if size <= _BARE_BYTES else ()
    return next((e for e in earlier if _is_reply(turn, e.first) and asks(e.first.text)), None)


def _same_thought(turn: Episode, match: Match) -> Iterator[Exchange]:
    """The fragments sent just before and after one: "the dog", "ate a sock", "vet bill 900"."""

    def is_fragment(other: Episode) -> bool:
        alike = (other.role, other.name, other.kind) == ("user", turn.name, turn.kind)
        short = len(other.text[:_QUESTION_BYTES].encode()) <= _BARE_BYTES
        return alike and short and abs(other.at_us - turn.at_us) <= THOUGHT_US

    if is_fragment(turn):
        exchanges = match.reading.view.working.by_id[turn.session].outline.exchanges
        place = exchanges.place[turn.id]
        before = reversed(exchanges.all[max(place - _FRAGMENTS, 0) : place])
        for side in (before, exchanges.all[place + 1 : place + 1 + _FRAGMENTS]):
            yield from takewhile(lambda each: is_fragment(each.first), side)


def _is_reply(turn: Episode, to: Episode) -> bool:
    return (turn.role, turn.name) != (to.role, to.name) and turn.role in ("user", "assistant")


def _key(match: Match) -> Key:
    return match.reading.view.subject_hash, match.found.id


def _reason(match: Match) -> str:
    return "related" if match.related else "matches the query"
