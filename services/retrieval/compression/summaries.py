"""A session in one line: what was asked, done and left pending, and what the user prefers.

A summary is derived on reading, so it is rebuilt with the projections and never outlives a source.
"""

from collections.abc import Callable, Iterator
from enum import IntEnum
from itertools import islice
from typing import NamedTuple

from afterlog.projections.facts import Interval
from afterlog.projections.facts.kinds import OPEN_STATES
from afterlog.projections.rows import Episode, Source
from afterlog.projections.sessions import Session
from afterlog.projections.sessions.outline import OUTCOME
from afterlog.services.retrieval.held_facts import HeldFacts
from afterlog.services.retrieval.lines import Said, on_one_line
from afterlog.services.retrieval.references import is_thing
from afterlog.streams.ids import RESERVED_PREFIX, derived_id

_MOST_A_LIST = 4
_MOST_QUOTED = 2
_QUOTED_BYTES = 160


class Depth(IntEnum):
    LINE = 0
    """Only what it was about."""
    SUMMARY = 1
    HEADING = 2
    """A summary that quotes nothing, since its key turns follow it."""


class Summary(NamedTuple):
    said: Said
    covers: list[str]
    """The ids of the turns and facts that it tells, which need not be shown again."""


class _Point(NamedTuple):
    text: str
    sources: list[Source]
    covers: str | None = None


def summary_id(session: Session) -> str:
    return derived_id(f"{RESERVED_PREFIX}s", session.first.subject_hash, session.id)


def summary_of(
    session: Session,
    facts: HeldFacts,
    depth: Depth = Depth.SUMMARY,
    shown: Callable[[str], bool] = lambda item_id: False,
) -> Summary:
    """It leaves out what is outdated, and what `shown` says that the reader has anyway."""

    def quotes(turns: list[Episode]) -> list[_Point]:
        fit = (t for t in reversed(turns) if not shown(t.id) and t.id not in facts.outdated)
        points = (p for p in map(_quote, fit) if not facts.replaced.repeated_in(p.text))
        return list(islice(points, _MOST_QUOTED))[::-1]

    outline, topics = session.outline, list(_topics(session))[-_MOST_A_LIST:]
    opening = [outline.opening] if outline.opening else session.turns[:1]
    quoting = depth == Depth.SUMMARY or (depth == Depth.LINE and not topics)
    lists = {
        "About": [*topics, *list(_things(session, facts))[-_MOST_A_LIST:]],
        "Began with": quotes(opening) if quoting else [],
    }
    if depth > Depth.LINE:
        own = [fact for fact in facts.by_session.get(session.id, ()) if not shown(fact.id)]
        lists |= _fact_lists(own, facts)
        lists["Done"][:0] = _actions(session)
        lists["Outcome"] = quotes(outline.key_turns[OUTCOME]) if quoting else []
    points = [point for each in lists.values() for point in each]
    parts = [
        f"{label}: {', '.join(p.text for p in each)}." for label, each in lists.items() if each
    ]
    sources = [row for point in points for row in point.sources] or [session.first]
    covers = [point.covers for point in points if point.covers]
    return Summary(Said(on_one_line(" ".join(parts)), sources), covers)


def _topics(session: Session) -> Iterator[_Point]:
    for name, shown in {shown.name: shown for shown in session.intents}.items():
        yield _Point(name.replace("_", " "), [shown.turn])


def _things(session: Session, facts: HeldFacts) -> Iterator[_Point]:
    for mention in session.mentions.values():
        spoken = mention.turn.role in ("user", "assistant") and is_thing(mention.type)
        if spoken and not facts.is_withdrawn(mention.type, mention.value):
            yield _Point(f"{mention.type.removesuffix('_id')} {mention.value}", [mention.turn])


def _actions(session: Session) -> list[_Point]:
    outline = session.outline
    return [
        _Point(name if times == 1 else f"{name} ×{times}", [outline.action_turns[name]])
        for name, times in list(outline.actions.items())[-2 * _MOST_A_LIST :]
    ]


def _fact_lists(own: list[Interval], facts: HeldFacts) -> dict[str, list[_Point]]:
    lists: dict[str, list[_Point]] = {"Asked": [], "Done": [], "Pending": [], "Preferences": []}
    for fact in own:
        label, latest = _label(fact, facts.moment_us), fact.latest
        is_stale = facts.replaced.repeated_in(fact.task_text(facts.moment_us))
        if label and len(lists[label]) < _MOST_A_LIST and not is_stale:
            state = f" ({fact.state(facts.moment_us)})" if fact.is_task else ""
            lists[label].append(_Point(latest.text + state, [latest], fact.id))
    return lists


def _label(fact: Interval, moment_us: int) -> str | None:
    if not fact.is_task:
        return "Preferences" if fact.latest.kind == "preference" else None
    state = fact.state(moment_us)
    return "Pending" if state in OPEN_STATES else "Done" if state == "fulfilled" else "Asked"


def _quote(turn: Episode) -> _Point:
    start = turn.text[:_QUOTED_BYTES].encode()[:_QUOTED_BYTES].decode(errors="ignore")
    if start != turn.text:
        # Half of a number would pass for the whole.
        start = (start.rpartition(" ")[0] if start.isascii() else start.rstrip("0123456789")) + "…"
    return _Point(f'{turn.role} "{start}"', [turn], turn.id)
