"""Ranks what the subjects of a read remember against a query."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import NamedTuple

from afterlog.api.recall import Search, compile_filter
from afterlog.api.times import to_micros
from afterlog.projections.facts import Interval
from afterlog.projections.policies import Version
from afterlog.projections.rows import Episode, Source, Statement
from afterlog.projections.sessions import Session, Task
from afterlog.services.core.runtime import Runtime, rulebook_of
from afterlog.services.ranking import RERANKED, Begun, Query, Scored
from afterlog.services.ranking.model import Mask
from afterlog.services.retrieval.queries import Understood
from afterlog.services.views.policies import PolicyCatalogue
from afterlog.services.views.reads import Reading
from afterlog.services.views.search_index import PolicyText, Row, TaskNote
from afterlog.services.views.view import View

Filter = Callable[[Row | Interval, View], bool]


def filter_of(call: Search) -> Filter | None:
    """A fact passes if any one piece of its evidence does."""
    if not (call.since or call.until or call.role or call.session or call.metadata):
        return None
    start = to_micros(call.since) if call.since else -(2**63)
    end = to_micros(call.until) if call.until else 2**63
    condition = compile_filter(call.metadata) if call.metadata else None

    def passes(row: Source, view: View) -> bool:
        return (
            start <= row.at_us < end
            and (not call.session or row.session in call.session)
            and (not call.role or _role(row) in call.role)
            and (condition is None or condition(_metadata(row, view)))
        )

    return lambda found, view: any(passes(row, view) for row in _evidence(found))


def _evidence(found: Row | Interval) -> list[Source]:
    if isinstance(found, Interval):
        return list(found.statements)
    return [found.note if isinstance(found, TaskNote | PolicyText) else found]


def _role(row: Source) -> str | None:
    if isinstance(row, Statement):
        return row.source
    return row.role if isinstance(row, Episode) else None


def _metadata(row: Source, view: View) -> object:
    episode = view.episode_by_id.get(row.message_id) if isinstance(row, Statement) else row
    if isinstance(episode, Episode) and '"metadata"' in episode.body:
        return episode.message.get("metadata")
    return None


_ACROSS_SUBJECTS = 6.0
"""Each subject has a best match, however poor. Between subjects, relevance has to decide."""
_MOST_RELATED = 20


class Match(NamedTuple):
    found: Episode | Interval | Task | Session | Version
    kind: str
    scored: Scored
    reading: Reading
    """Of the subject that it was found in."""
    related: bool = False
    """The relation graph leads to it from what the query names."""


async def find(
    runtime: Runtime,
    reading: Reading,
    understood: Understood,
    limit: int,
    kinds: Collection[str] | None = None,
    passes: Filter | None = None,
) -> list[Match]:
    """Best first. It awaits nothing after it has ranked, so the matches are those of the head."""
    queries = [understood.query, *(understood.for_included() for _ in reading.included)]
    begun = understood.begun
    if reranker := runtime.reranker:
        for index, each in enumerate(reading.all):
            query, catalogue = _with_relations(runtime, each, queries[index]), each.view.catalogue
            best = catalogue.index.rank(query, RERANKED, _allowed(each, kinds, passes))
            texts = {scored.row: catalogue.rows[scored.row].text for scored in best}
            queries[index] = replace(query, reranked=await reranker.judge(query.text, texts))
    matches = [
        match
        for each, query in zip(reading.all, queries, strict=True)
        for match in _rank(runtime, each, query, limit, _allowed(each, kinds, passes), begun)
    ]
    if reading.included:
        matches = sorted(map(_comparable, matches), key=lambda match: -match.scored.score)
    return matches[:limit]


def _with_relations(runtime: Runtime, reading: Reading, query: Query) -> Query:
    catalogue = reading.view.catalogue
    rulebook = rulebook_of(runtime, reading.current.generation.number, reading.caller.tenant)
    graph = reading.facts.graph(rulebook.aliases)
    facts = [path.fact for path in graph.reached_by(query.text)[:_MOST_RELATED]]
    rows = {row for f in facts for row in (catalogue.row_of(f), *catalogue.evidence_rows(f))}
    return replace(query, related=rows) if rows else query


def _allowed(reading: Reading, kinds: Collection[str] | None, passes: Filter | None) -> Mask:
    view, catalogue = reading.view, reading.view.catalogue
    facts = catalogue.rows_of(reading.facts)
    allowed = catalogue.searchable([*facts, *_policies(reading)], kinds)
    if passes:
        for row in allowed.nonzero()[0].tolist():
            allowed[row] = passes(facts.get(row) or catalogue.rows[row], view)
    return allowed


def _policies(reading: Reading) -> dict[int, Version]:
    """Those in force, by their rows. A context chooses its own, by their triggers."""
    if not isinstance(reading.call, Search):
        return {}
    held = PolicyCatalogue.of(reading.view).in_force(reading.now_us)
    return reading.view.catalogue.policy_rows(held.versions)[0] if held.versions else {}


def _rank(
    runtime: Runtime, reading: Reading, query: Query, limit: int, allowed: Mask, begun: Begun | None
) -> list[Match]:
    if not allowed.any():
        return []
    query = _with_relations(runtime, reading, query)
    view, catalogue = reading.view, reading.view.catalogue
    facts = catalogue.rows_of(reading.facts)
    matches: list[Match] = []
    tasks: set[str] = set()
    explain = isinstance(reading.call, Search)
    for scored in catalogue.index.rank(query, limit, allowed, explain, begun):
        row, kind = catalogue.rows[scored.row], catalogue.kind_of(scored.row)
        if isinstance(row, PolicyText):
            matches.append(Match(_policies(reading)[scored.row], kind, scored, reading))
        elif not isinstance(row, TaskNote):
            found = row if isinstance(row, Episode) else facts[scored.row]
            matches.append(Match(found, kind, scored, reading, scored.row in query.related))
        elif row.task not in tasks:
            tasks.add(row.task)
            matches.append(Match(view.working.tasks[row.task], kind, scored, reading))
    return matches


def _comparable(match: Match) -> Match:
    scored = match.scored
    part = _ACROSS_SUBJECTS * scored.relevance
    parts = scored.parts | {"across_subjects": part}
    return match._replace(scored=replace(scored, score=scored.score + part, parts=parts))
