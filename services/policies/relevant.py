"""The policies that bear on what an agent is about to answer."""

from collections.abc import Iterator
from typing import NamedTuple

from afterlog.projections.facts import value_key
from afterlog.projections.policies import Version
from afterlog.services.policies.shelf import Shelf
from afterlog.services.policies.signs import SignReader
from afterlog.services.policies.triggers import InForce, Signs
from afterlog.services.retrieval.queries import Understood
from afterlog.services.retrieval.reads import Reading
from afterlog.services.rulebooks import rulebook_of
from afterlog.services.runtime import Runtime

_MOST_BY_TEXT = 3
_NEAR_THE_BEST = 0.75


class Relevant(NamedTuple):
    version: Version
    reason: str
    score: float | None = None


def relevant_policies(
    runtime: Runtime,
    reading: Reading,
    query: str | None,
    session: str | None,
    asked: Understood | None,
    threshold: float,
) -> list[Relevant]:
    """By priority, and then those that the query itself sets off, and the most specific."""
    shelves = [(each, held) for each in reading.all if (held := in_force(each)).versions]
    if not shelves:
        return []
    reader, latest = SignReader(reading), Signs()
    if query:
        generation, tenant = reading.current.generation.number, reading.caller.tenant
        needed = any(held.needs_a_reading for _, held in shelves)
        latest = reader.of_query(
            query, rulebook_of(runtime, generation, tenant) if needed else None
        )
    topic = _with_its_topic(latest, reader, reading, session)
    ranked: list[tuple[tuple[int, ...], Relevant]] = []
    for each, held in shelves:
        ranked += [((0,), Relevant(held.versions[place], "always")) for place in held.always]
        direct = {fired.place for fired in held.fired(latest)}
        for place, reasons in held.fired(topic):
            found = Relevant(held.versions[place], ", ".join(reasons))
            ranked.append(((1 if place in direct else 3, -len(reasons)), found))
        if asked and held.by_text:
            ranked += [((2,), found) for found in _by_text(each, held, asked, threshold)]
    ranked.sort(key=lambda pair: (-pair[1].version.event.priority, pair[0]))
    return [found for _, found in ranked]


def in_force(reading: Reading) -> InForce:
    return Shelf.of(reading.view).in_force(reading.now_us)


def _with_its_topic(latest: Signs, reader: SignReader, reading: Reading, name: str | None) -> Signs:
    """A customer who answers "which order?" with a number still wants the refund."""
    session = reading.session(name)
    signs = reader.of_topic(latest, session, reversed(session.turns))
    if signs.intents or not session.intents:
        return signs
    return signs | Signs(frozenset([value_key(session.intents[-1].name)]))


def _by_text(
    reading: Reading, held: InForce, asked: Understood, threshold: float
) -> Iterator[Relevant]:
    catalogue = reading.view.catalogue
    versions, allowed = catalogue.policy_rows(held.by_text)
    best = catalogue.index.rank(asked.for_included(), _MOST_BY_TEXT, allowed)
    least = max(threshold, _NEAR_THE_BEST * max((each.relevance for each in best), default=0))
    for scored in best:
        if scored.relevance >= least:
            yield Relevant(versions[scored.row], "matches the query", scored.score)
