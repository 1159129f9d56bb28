"""The `tenant.facts` call."""

from typing import NamedTuple

from afterlog.projections.facts import Interval, present
from afterlog.projections.rows import Statement
from afterlog.services.api.tenant_wide import CustomerFact, Page, TenantFacts
from afterlog.services.caller import Caller
from afterlog.services.facts.describing import describe_fact
from afterlog.services.retrieval.reads import Reads
from afterlog.services.rulebooks import rulebook_of
from afterlog.services.tenant_wide.fact_filter import FactFilter
from afterlog.services.tenant_wide.population import History, each_history, quote_from
from afterlog.services.tenant_wide.survey import LATEST, Survey
from afterlog.streams.ids import derived_id
from afterlog.streams.times import to_micros

MOST_SUBJECTS = 10_000
"""A page ends once it has looked at so many, so that no question holds a server for long."""


class _Place(NamedTuple):
    subject_hash: str
    recorded_us: int
    tiebreak: str


class _Found(NamedTuple):
    place: _Place
    history: History
    fact: Interval
    moment_us: int


async def tenant_facts(reads: Reads, call: TenantFacts, caller: Caller) -> Page[CustomerFact]:
    survey = Survey(reads, caller)
    after = _Place(*await survey.begin(call, "", 0, ""))
    now_us = to_micros(call.now) if call.now else survey.now_us
    rulebook = rulebook_of(reads.runtime, survey.generation.number, caller.tenant)
    search = _search_by_due if call.order == "due" else _search
    found, last = await search(survey, FactFilter(call, rulebook, now_us), after, call.limit)
    await quote_from(survey, [(each.history, each.fact) for each in found])
    items = [
        CustomerFact(**dict(describe_fact(fact, history.view, moment)), customer=history.subject)
        for _, history, fact, moment in found
    ]
    return Page[CustomerFact](items=items, **survey.paged(last))


async def _search(
    survey: Survey, wanted: FactFilter, after: _Place, limit: int
) -> tuple[list[_Found], _Place | None]:
    """A page of facts, and the place to go on from if there may be more."""
    clue = wanted.clue(survey.table(Statement))
    subjects = await survey.subjects(Statement, clue, after.subject_hash, MOST_SUBJECTS + 1)
    found: list[_Found] = []
    async for subject_hash, histories in each_history(survey, subjects, clue):
        own = (each for history in histories for each in _wanted(subject_hash, history, wanted))
        found += sorted((each for each in own if each.place > after), key=lambda each: each.place)
        if len(found) > limit:
            return found[:limit], found[limit - 1].place
    return found, _Place(subjects[-1], LATEST, "") if len(subjects) > MOST_SUBJECTS else None


async def _search_by_due(
    survey: Survey, wanted: FactFilter, after: _Place, limit: int
) -> tuple[list[_Found], _Place | None]:
    """A due date is derived on reading, so no index gives this order. The undated come last."""
    clue = wanted.clue(survey.table(Statement))
    found: list[_Found] = []
    async for subjects in survey.batches(Statement, clue):
        async for subject_hash, histories in each_history(survey, subjects, clue):
            own = (_by_due(each) for h in histories for each in _wanted(subject_hash, h, wanted))
            found += (each for each in own if each.place > after)
        found = sorted(found, key=lambda each: each.place)[: limit + 1]
    return found[:limit], found[limit - 1].place if len(found) > limit else None


def _by_due(found: _Found) -> _Found:
    """Every place has the same subject, which comes after the empty one of a first page."""
    due_us = found.fact.due_us(found.moment_us)
    place = _Place("due", LATEST if due_us is None else due_us, found.place.tiebreak)
    return found._replace(place=place)


def _wanted(subject_hash: str, history: History, wanted: FactFilter) -> list[_Found]:
    moment, found = present(history.view.statements, wanted.now_us), []
    for fact in history.facts:
        if wanted.wants(fact, moment):
            first, kind = fact.first_recorded, fact.statements[0].kind
            tiebreak = derived_id(f"{first.n:06d}", history.members[0], first.id, first.rule, kind)
            place = _Place(subject_hash, first.recorded_us, tiebreak)
            found.append(_Found(place, history, fact, moment))
    return found
