"""Sessions, tasks and long texts, each in a line or two.

A summary is derived on reading, so it is rebuilt with the projections and never outlives a source.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from enum import IntEnum
from itertools import islice
from typing import NamedTuple

from afterlog.api.ids import RESERVED_PREFIX, derived_id
from afterlog.projections.facts import Interval
from afterlog.projections.facts.wording import word_matter, word_progress
from afterlog.projections.rows import Episode, Source
from afterlog.projections.sessions import Session, Task
from afterlog.projections.sessions.outline import OUTCOME
from afterlog.projections.text.terms import Analyser
from afterlog.projections.text.tokens import token_counter
from afterlog.services.views.held_facts import HeldFacts
from afterlog.services.views.lines import Said, on_one_line
from afterlog.services.views.references import is_thing

MAX_TASK_TOKENS = 1000

_MOST_A_LIST = 4
_MOST_QUOTED = 2
_QUOTED_BYTES = 160
_SENTENCE = re.compile(r".{1,240}?(?:[.!?](?=\s)|[。！？\n]|$)\s*|.{1,200}\s|.{1,200}", re.DOTALL)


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
    things = list(_things(session, facts))[-_MOST_A_LIST:]
    sentences = [
        ("About: ", [*topics, *things]),
        ("Began with: ", quotes(opening) if quoting else []),
    ]
    if depth > Depth.LINE:
        own = [fact for fact in facts.by_session.get(session.id, ()) if not shown(fact.id)]
        sentences += [
            ("The agent called ", _actions(session)),
            *(("", [matter]) for matter in islice(_matters(own, facts), 2 * _MOST_A_LIST)),
            *_fact_lists(own).items(),
            ("Outcome: ", quotes(outline.key_turns[OUTCOME]) if quoting else []),
        ]
    points = [point for _, each in sentences for point in each]
    parts = [f"{start}{', '.join(p.text for p in each)}." for start, each in sentences if each]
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


def _matters(own: list[Interval], facts: HeldFacts) -> Iterator[_Point]:
    moment = facts.moment_us
    for fact in own:
        if fact.is_task and not facts.replaced.repeated_in(fact.task_text(moment)):
            text = f"{word_matter(fact)} ({word_progress(fact, moment)})"
            yield _Point(text, [fact.latest], fact.id)


def _fact_lists(own: list[Interval]) -> dict[str, list[_Point]]:
    lists: dict[str, list[_Point]] = {}
    for fact in own:
        if label := fact.kind.summary_label:
            points = lists.setdefault(f"{label}: ", [])
            points.append(_Point(fact.latest.text.replace(": ", " ", 1), [fact.latest], fact.id))
            del points[_MOST_A_LIST:]
    return lists


def _quote(turn: Episode) -> _Point:
    start = turn.text[:_QUOTED_BYTES].encode()[:_QUOTED_BYTES].decode(errors="ignore")
    if start != turn.text:
        # Half of a number would pass for the whole.
        start = (start.rpartition(" ")[0] if start.isascii() else start.rstrip("0123456789")) + "…"
    return _Point(f'{turn.role} "{start}"', [turn], turn.id)


def word_task(task: Task, most_tokens: int = MAX_TASK_TOKENS) -> Said:
    short = shortened(task, most_tokens)
    sources = {row.id: row for row in (task.updated, *(step.source for step in short.steps))}
    return Said(_words(short, len(task.done) - len(short.done)), list(sources.values()))


def shortened(task: Task, most_tokens: int = MAX_TASK_TOKENS) -> Task:
    """Without as many of its oldest finished steps as it takes to fit. Nothing else is cut."""
    count, done = token_counter(), task.done[-most_tokens:]
    while done:
        text = _words(replace(task, done=done), len(task.done) - len(done))
        if len(text.encode()) <= most_tokens or (size := count(text)) <= most_tokens:
            break
        done = done[max(1, len(done) * (size - most_tokens) // size) :]
    return replace(task, done=done)


def _words(task: Task, done_earlier: int) -> str:
    done = [f"{done_earlier} earlier steps"] if done_earlier else []
    lists: dict[str, list[str]] = {
        "Goal": [task.goal.text] if task.goal else [],
        "Done": [*done, *(step.text for step in task.done)],
        "Pending": [step.text for step in task.pending],
        "Constraints": [step.text for step in task.constraints],
        "Status": [] if task.status == "open" else [task.status],
    }
    return on_one_line(" | ".join(f"{k}: {'; '.join(v)}" for k, v in lists.items() if v))


def excerpt(text: str, wanted: Mapping[str, float], length: int) -> tuple[int, int]:
    """About `length` characters of whole sentences, around the one with the most wanted terms."""
    spans = [match.span() for match in _SENTENCE.finditer(text if wanted else text[: 2 * length])]
    analyser = Analyser()
    worth = [sum(wanted.get(t, 0) for t in set(analyser.terms(text[a:b]))) for a, b in spans]
    first = last = worth.index(max(worth))
    while True:
        if last + 1 < len(spans) and spans[last + 1][1] - spans[first][0] <= length:
            last += 1
        elif first > 0 and spans[last][1] - spans[first - 1][0] <= length:
            first -= 1
        else:
            start, end = spans[first][0], spans[last][1]
            return start, start + len(text[start:end].rstrip())
