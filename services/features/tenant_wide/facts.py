"""The `tenant.facts` call."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import orjson

from afterlog.api.ids import derived_id
from afterlog.api.tenant_wide import CustomerFact, Page, TenantFacts
from afterlog.api.times import to_micros
from afterlog.projections.facts import Interval, present, value_key
from afterlog.projections.facts.values import mentions
from afterlog.projections.rows import Statement
from afterlog.projections.rulebook.rulebook import Rulebook
from afterlog.projections.stores.clickhouse.queries import filters
from afterlog.projections.stores.clickhouse.queries.filters import LATEST, RowFilter
from afterlog.projections.stores.clickhouse.tables import Tables
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.runtime import rulebook_of
from afterlog.services.features.tenant_wide.bulk_views import History, each_history, quote_from
from afterlog.services.features.tenant_wide.snapshot import TenantSnapshot
from afterlog.services.views.api_results import describe_fact
from afterlog.services.views.reads import Reads

MOST_SUBJECTS = 10_000
"""A page ends once it has looked at so many, so that no question holds a server for long."""


class FactFilter:
    """Which facts a question wants: exactly, and roughly, for the store."""

    def __init__(self, call: TenantFacts, rulebook: Rulebook, now_us: int) -> None:
        self._call = call
        self.now_us = now_us
        self._status = call.status or (None if call.history else "active")
        self._about = call.about and value_key(rulebook.name(call.about))
        self._attribute = call.attribute and rulebook.attribute(call.attribute)
        self._value = call.value and value_key(rulebook.name(call.value))
        self._dated = bool(call.due_after or call.due_before)
        self._due = range(
            to_micros(call.due_after) if call.due_after else -LATEST,
            to_micros(call.due_before) if call.due_before else LATEST,
        )

    def wants(self, fact: Interval, moment_us: int) -> bool:
        latest, state = fact.latest, self._call.state
        return (
            self._status in (None, fact.status(moment_us))
            and self._call.kind in (None, latest.kind)
            and self._attribute in (None, latest.attribute)
            and self._about in (None, value_key(latest.about))
            and (not self._value or self._has_value(latest, self._value, fact.is_task))
            and (not state or state in (fact.state(moment_us), fact.deciding(moment_us).state))
            and (not self._dated or self._is_due(fact.due_us(moment_us)))
        )

    def roughly(self, tables: Tables) -> RowFilter:
        wanted = filters.WantedFacts(
            status=self._status,
            kind=self._call.kind,
            about=self._about,
            attribute=self._attribute,
            value=self._value,
            state=self._call.state,
            due=self._due if self._dated else None,
            now_us=self.now_us,
        )
        return filters.facts(tables, wanted)

    def _has_value(self, latest: Statement, wanted: str, is_task: bool) -> bool:
        if self._call.exact:
            return value_key(latest.value) == wanted
        texts = [latest.value]
        if is_task:  # The rules say `commitment: refund R17`, and an application `refund: R17`.
            texts += latest.attribute, orjson.loads(latest.details or "{}").get("action", "")
        return any(mentions(value_key(text), wanted) for text in texts)

    def _is_due(self, due_us: int | None) -> bool:
        return due_us is not None and due_us in self._due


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
    snapshot = TenantSnapshot(reads, caller)
    after = _Place(*await snapshot.begin(call, "", 0, ""))
    now_us = to_micros(call.now) if call.now else snapshot.now_us
    rulebook = rulebook_of(reads.runtime, snapshot.generation.number, caller.tenant)
    search = partial(_search_sorted, _ORDERS[call.order]) if call.order in _ORDERS else _search
    found, last = await search(snapshot, FactFilter(call, rulebook, now_us), after, call.limit)
    await quote_from(snapshot, [(each.history, each.fact) for each in found])
    items = [
        CustomerFact(**dict(describe_fact(fact, history.view, moment)), customer=history.subject)
        for _, history, fact, moment in found
    ]
    return Page[CustomerFact](items=items, **snapshot.paged(last))


async def _search(
    snapshot: TenantSnapshot, wanted: FactFilter, after: _Place, limit: int
) -> tuple[list[_Found], _Place | None]:
    """A page of facts, and the place to go on from if there may be more."""
    row_filter = wanted.roughly(snapshot.generation.tables)
    subjects = await snapshot.stored.subjects(
        Statement, row_filter, after.subject_hash, MOST_SUBJECTS + 1
    )
    found: list[_Found] = []
    async for subject_hash, histories in each_history(snapshot, subjects, row_filter):
        own = (each for history in histories for each in _wanted(subject_hash, history, wanted))
        found += sorted((each for each in own if each.place > after), key=lambda each: each.place)
        if len(found) > limit:
            return found[:limit], found[limit - 1].place
    return found, _Place(subjects[-1], LATEST, "") if len(subjects) > MOST_SUBJECTS else None


async def _search_sorted(
    placed: Callable[[_Found], _Found],
    snapshot: TenantSnapshot,
    wanted: FactFilter,
    after: _Place,
    limit: int,
) -> tuple[list[_Found], _Place | None]:
    """A fact is derived on reading, so no index gives such an order."""
    row_filter = wanted.roughly(snapshot.generation.tables)
    found: list[_Found] = []
    async for subjects in snapshot.batches(Statement, row_filter):
        async for subject_hash, histories in each_history(snapshot, subjects, row_filter):
            own = (placed(each) for h in histories for each in _wanted(subject_hash, h, wanted))
            found += (each for each in own if each.place > after)
        found = sorted(found, key=lambda each: each.place)[: limit + 1]
    return found[:limit], found[limit - 1].place if len(found) > limit else None


def _by_due(found: _Found) -> _Found:
    """The undated come last. Every place has one subject, after the empty one of a first page."""
    due_us = found.fact.due_us(found.moment_us)
    place = _Place("due", LATEST if due_us is None else due_us, found.place.tiebreak)
    return found._replace(place=place)


def _by_importance(found: _Found) -> _Found:
    said_us = min(found.fact.statements[-1].at_us, LATEST)
    place = _Place(f"{99 - found.fact.importance}", -said_us, found.place.tiebreak)
    return found._replace(place=place)


_ORDERS = {"due": _by_due, "importance": _by_importance}


def _wanted(subject_hash: str, history: History, wanted: FactFilter) -> list[_Found]:
    moment, found = present(history.view.statements, wanted.now_us), []
    for fact in history.facts:
        if wanted.wants(fact, moment):
            first, kind = fact.first_recorded, fact.statements[0].kind
            tiebreak = derived_id(f"{first.n:010d}", history.members[0], first.id, first.rule, kind)
            place = _Place(subject_hash, first.recorded_us, tiebreak)
            found.append(_Found(place, history, fact, moment))
    return found
