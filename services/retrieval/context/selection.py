"""Decides what goes into a context, and in which order it has a claim on the budget."""

import math
from bisect import bisect_left
from collections.abc import Sequence

from afterlog.projections.facts.timeline import Interval
from afterlog.projections.rows import Episode
from afterlog.services.api.recall import BuildContext, Omission
from afterlog.services.retrieval.chat import RECENT
from afterlog.services.retrieval.context import wording
from afterlog.services.retrieval.context.exchanges import exchange_at, is_half
from afterlog.services.retrieval.context.packer import Count, Group, Packer
from afterlog.services.retrieval.lines import Line
from afterlog.services.retrieval.ranking import RELEVANT
from afterlog.services.retrieval.reads import Reading
from afterlog.services.retrieval.search import Match
from afterlog.services.retrieval.view import View
from afterlog.streams.errors import BudgetTooSmallError
from afterlog.streams.ids import implicit_session

RECENT_TURNS = 20

# How much of the budget may be spent once each has had its first turn. The rest goes round again.
_AFTER_FACTS = 0.3
_AFTER_RECENT = 0.6


def build_context(
    call: BuildContext, reading: Reading, matches: Sequence[Match], count: Count
) -> tuple[list[Line], list[Omission]]:
    packer, view = Packer(call.budget, count), reading.view
    facts = _facts_by_worth(reading.active_facts(), matches)
    required, unknown = _required(call.required, facts, view)
    if (needed := packer.require(required)) > call.budget:
        raise BudgetTooSmallError(
            f"What is required needs a budget of {needed}, and the budget is {call.budget}.", needed
        )
    turns = view.sessions.get(call.session or implicit_session(reading.now), [])
    relevant = [match for match in matches if match.scored.relevance >= RELEVANT]
    _offer_facts(packer, facts, _AFTER_FACTS)
    _offer_recent(packer, turns, _AFTER_RECENT)
    _offer_matches(packer, view, relevant, {turn.id for turn in turns[-RECENT_TURNS:]})
    _offer_recent(packer, turns, 1.0)
    _offer_matches(packer, view, relevant, set())
    _offer_facts(packer, facts, 1.0)
    if call.query and not relevant:
        packer.offer([((math.inf,), Line([wording.NOTHING_RECALLED], section=wording.RECALLED))])
    lines, omitted = packer.finish()
    return lines, [*unknown, *omitted]


def _facts_by_worth(
    facts: list[Interval], matches: Sequence[Match]
) -> list[tuple[Interval, float | None]]:
    """Those that the query is about, and then the rest by importance and age."""
    scores = {
        match.found.first_recorded.id: match.scored.score
        for match in matches
        if isinstance(match.found, Interval) and match.scored.relevance >= RELEVANT
    }
    scored = [(fact, scores.get(fact.first_recorded.id)) for fact in facts]
    return sorted(
        scored,
        key=lambda s: (
            -math.inf if s[1] is None else s[1],
            s[0].latest.importance,
            s[0].latest.at_us,
        ),
        reverse=True,
    )


def _required(
    names: Sequence[str], facts: list[tuple[Interval, float | None]], view: View
) -> tuple[list[Group], list[Omission]]:
    groups: dict[str | None, Group] = {}
    unknown = []
    for name in names:
        found = [_fact_group(fact, score) for fact, score in facts if name in _names_of(fact)]
        if episode := view.episode_by_id.get(name):
            found.append(_recalled_group(view, episode, None))
        groups |= {group[0][1].id: group for group in found}
        if not found:
            unknown.append(Omission(id=name, kind="required", reason="not remembered"))
    return list(groups.values()), unknown


def _names_of(fact: Interval) -> tuple[str, ...]:
    return fact.first_recorded.id, fact.latest.attribute, fact.latest.kind, fact.latest.value


def _offer_facts(packer: Packer, facts: list[tuple[Interval, float | None]], share: float) -> None:
    for fact, score in facts:
        if not packer.holds(fact.first_recorded.id):
            packer.offer(_fact_group(fact, score), share)


def _offer_recent(packer: Packer, turns: Sequence[Episode], share: float) -> None:
    """Newest first, and no further than the first that does not fit, so there are no gaps."""
    index = len(turns) - 1
    while index >= max(len(turns) - RECENT_TURNS, 0):
        exchange = exchange_at(turns, index)
        index -= len(exchange)
        if packer.holds(exchange[0].id) or is_half(exchange):
            continue
        if not packer.offer([(e.order, wording.turn_line(e, RECENT)) for e in exchange], share):
            return


def _offer_matches(packer: Packer, view: View, matches: Sequence[Match], but: set[str]) -> None:
    for found, _, scored in matches:
        if isinstance(found, Interval):
            _offer_facts(packer, [(found, scored.score)], 1.0)
        elif found.id not in but and not packer.holds(found.id):
            packer.offer(_recalled_group(view, found, scored.score))


def _fact_group(fact: Interval, score: float | None) -> Group:
    latest = fact.latest
    place = latest.about, latest.attribute, fact.valid_from_us, latest.value
    return [(place, wording.fact_line(fact, score))]


def _recalled_group(view: View, episode: Episode, score: float | None) -> Group:
    turns = view.sessions[episode.session]
    index = bisect_left(turns, episode.order, key=lambda turn: turn.order)
    return [
        (turn.order, wording.turn_line(turn, wording.RECALLED, score))
        for turn in exchange_at(turns, index)
    ]
