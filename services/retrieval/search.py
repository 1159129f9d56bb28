"""Ranks a subject's messages and current facts against a query."""

from collections.abc import Collection
from typing import NamedTuple

from afterlog.projections.facts.timeline import Interval
from afterlog.projections.rows import Episode
from afterlog.services.retrieval.ranking import Query, Scored
from afterlog.services.retrieval.reads import Reading
from afterlog.services.retrieval.view_vectors import fill_vectors
from afterlog.services.runtime import Runtime


class Match(NamedTuple):
    found: Episode | Interval
    kind: str
    scored: Scored


async def prepare(runtime: Runtime, reading: Reading, text: str, session: str | None) -> Query:
    """Does all of a search that has to wait for something."""
    view = reading.view
    if not (view.episodes or view.statements):
        return Query(text, None, reading.now, session)
    vector = await runtime.vectorizer.embed_query(text)
    if vector is not None and (missing := await fill_vectors(runtime, view)):
        reading.warnings.append(
            f"{missing} items have no vectors yet, and were matched by keywords alone. "
            "sync() waits for them."
        )
    return Query(text, vector, reading.now, session)


def rank(reading: Reading, query: Query, limit: int, kinds: Collection[str] | None) -> list[Match]:
    catalogue = reading.view.catalogue
    facts = {catalogue.row_of(fact.latest): fact for fact in reading.active_facts()}
    matches = []
    for scored in catalogue.index.rank(query, limit, catalogue.searchable(facts, kinds)):
        row = catalogue.rows[scored.row]
        found = row if isinstance(row, Episode) else facts[scored.row]
        matches.append(Match(found, catalogue.kind_of(scored.row), scored))
    return matches
