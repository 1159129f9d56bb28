"""The `tenant.events` and `tenant.feedback` calls, whose answers are rows as they stand."""

from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

from afterlog.api.feedback import Feedback
from afterlog.api.tenant_wide import CustomerEvent, Page, Ranged, TenantEvents, TenantFeedback
from afterlog.api.times import to_micros
from afterlog.projections.facts.values import value_key, value_text
from afterlog.projections.rows import Episode, NoteRow
from afterlog.projections.stores.clickhouse.queries import filters
from afterlog.projections.stores.clickhouse.queries.filters import LATEST, RowFilter
from afterlog.services.core.dispatch import Caller
from afterlog.services.features.facts.business_events import describe_event
from afterlog.services.features.facts.feedback import describe_feedback, handled_in
from afterlog.services.features.tenant_wide.bulk_views import BulkViews
from afterlog.services.features.tenant_wide.find import spellings_of
from afterlog.services.features.tenant_wide.snapshot import Paged, TenantSnapshot
from afterlog.services.views.reads import Reads

Row = TypeVar("Row", Episode, NoteRow)

_FEWEST_AT_ONCE = 50


class _Found(NamedTuple, Generic[Row]):
    place: tuple[int, str, int]
    row: Row
    """As the caller may see it."""
    customer: str


async def tenant_events(reads: Reads, call: TenantEvents, caller: Caller) -> Page[CustomerEvent]:
    entities = {name: spellings_of(value) for name, value in call.entities.items()}
    row_filter = filters.business_events(call.type, call.outcome, entities)
    snapshot = TenantSnapshot(reads, caller)
    start = await snapshot.begin(call, LATEST, "", 0)
    found, paged = await _page(
        snapshot, start, Episode, call, row_filter, lambda row: _concerns(row, call.entities)
    )
    events = [
        CustomerEvent(**dict(describe_event(row)), subject=row.subject, customer=customer)
        for _, row, customer in found
    ]
    return Page[CustomerEvent](items=events, **paged)


async def tenant_feedback(reads: Reads, call: TenantFeedback, caller: Caller) -> Page[Feedback]:
    snapshot = TenantSnapshot(reads, caller)
    start = await snapshot.begin(call, LATEST, "", 0)
    row_filter = filters.feedback(
        snapshot.generation.tables, call.verdicts, call.outcome, call.handled
    )
    found, paged = await _page(snapshot, start, NoteRow, call, row_filter, lambda row: True)
    marks = await snapshot.rows(NoteRow, {each.place[1] for each in found}, filters.HANDLED_MARKS)
    done = handled_in(mark for own in marks.values() for mark in own)
    items = [describe_feedback(each.row, done) for each in found]
    return Page[Feedback](items=items, **paged)


async def _page(
    snapshot: TenantSnapshot,
    start: tuple[Any, ...],
    row: type[Row],
    call: Ranged[Any],
    row_filter: RowFilter,
    wanted: Callable[[Row], bool],
) -> tuple[list[_Found[Row]], Paged]:
    """The latest first."""
    during = range(
        to_micros(call.since) if call.since else -LATEST,
        to_micros(call.until) if call.until else LATEST,
    )
    at_once = max(call.limit + 1, _FEWEST_AT_ONCE)
    found: list[_Found[Row]] = []
    while True:
        rows = await snapshot.stored.latest_first(row, row_filter, during, start, at_once)
        found += [
            each
            for each in await _shown(snapshot, await snapshot.visible(rows))
            if wanted(each.row)
        ]
        if len(found) > call.limit:
            return found[: call.limit], snapshot.paged(found[call.limit - 1].place)
        if len(rows) < at_once:
            return found, snapshot.paged(None)
        start = _place_of(rows[-1])


async def _shown(snapshot: TenantSnapshot, rows: list[Row]) -> list[_Found[Row]]:
    histories = await BulkViews(snapshot).histories({row.subject_hash for row in rows})
    found = []
    for row in rows:
        history = next(each for each in reversed(histories[row.subject_hash]) if each.owns(row))
        if shown := history.shown(row):
            found.append(_Found(_place_of(row), shown, history.subject or row.subject))
    return found


def _place_of(row: Episode | NoteRow) -> tuple[int, str, int]:
    return row.at_us, row.subject_hash, row.seq


def _concerns(event: Episode, entities: dict[str, str]) -> bool:
    own = {name: value_key(value_text(v)) for name, v in event.message["entities"].items()}
    return all(own.get(name) == value_key(value) for name, value in entities.items())
