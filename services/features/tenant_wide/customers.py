"""The `tenant.customers` call, and what it says of each customer."""

from collections.abc import Sequence

from afterlog.api.tenant_wide import Customer, ListCustomers, Page
from afterlog.api.times import from_micros, to_micros
from afterlog.projections.facts import present
from afterlog.projections.facts.values import USER
from afterlog.projections.rows import Episode, Statement
from afterlog.projections.stores.clickhouse.queries.filters import LATEST
from afterlog.projections.stores.clickhouse.queries.tenant import (
    ACTIVE_KINDS,
    Activity,
    Rank,
    WantedCustomers,
    bare_name,
)
from afterlog.services.core.dispatch import Caller
from afterlog.services.features.tenant_wide.bulk_views import BulkViews, History
from afterlog.services.features.tenant_wide.snapshot import SUBJECTS_AT_ONCE, TenantSnapshot
from afterlog.services.views.reads import Reads


async def list_customers(reads: Reads, call: ListCustomers, caller: Caller) -> Page[Customer]:
    snapshot = TenantSnapshot(reads, caller)
    before: Rank | None = await snapshot.begin(call, LATEST, "")
    found: list[tuple[Rank, Customer]] = []
    while before and len(found) <= call.limit:
        places = await snapshot.stored.last_active(_wanted(call), before, call.limit + 1)
        before = places[-1] if len(places) > call.limit else None
        found += await _described(snapshot, call, places)
    # A visitor and its customer may share a place, and a page must not end between them.
    last = found[call.limit - 1][0] if len(found) > call.limit else None
    items = [customer for place, customer in found if last is None or place >= last]
    total = await _total(snapshot, call) if call.count else None
    return Page[Customer](items=items, total=total, **snapshot.paged(last))


async def _described(
    snapshot: TenantSnapshot, call: ListCustomers, places: list[Rank]
) -> list[tuple[Rank, Customer]]:
    placed = await _once_each(snapshot, call, places)
    described = await describe_customers(snapshot, [history for _, history in placed])
    found = [(place, described[history]) for place, history in placed if history in described]
    words = bare_name(call.named or "").split()
    return [each for each in found if all(word in bare_name(each[1].name or "") for word in words)]


async def _total(snapshot: TenantSnapshot, call: ListCustomers) -> int:
    erasing = [job.subject_hash for job in snapshot.runtime.control.erasures.unfinished.values()]
    total, places = await snapshot.stored.count_customers(_wanted(call), erasing)
    for start in range(0, len(places), SUBJECTS_AT_ONCE):
        total += len(await _described(snapshot, call, places[start : start + SUBJECTS_AT_ONCE]))
    return total


def _wanted(call: ListCustomers) -> WantedCustomers:
    since_us = to_micros(call.since) if call.since else -LATEST
    return WantedCustomers(call.prefix or "", call.named, since_us)


async def describe_customers(
    snapshot: TenantSnapshot, histories: Sequence[History]
) -> dict[History, Customer]:
    """Leaves out those of whom nothing is held."""
    counted = await snapshot.stored.activity(
        [each.members[0] for each in histories if not each.is_whole]
    )
    customers = {}
    for history in histories:
        own = list(filter(None, [counted.get(history.members[0]), *_activity_in(history)]))
        if own:
            subject = history.subject or own[0].subject
            customers[history] = Customer(
                subject=subject,
                user=subject.removeprefix("user:") if subject.startswith("user:") else None,
                name=_name_in(history, snapshot.now_us),
                last_active=from_micros(max(each.last_us for each in own)),
                messages=sum(each.messages for each in own),
            )
    return customers


async def _once_each(
    snapshot: TenantSnapshot, call: ListCustomers, places: list[Rank]
) -> list[tuple[Rank, History]]:
    """Of the subjects that are one customer, the most recently active gives it its place."""
    histories = await BulkViews(snapshot).histories([subject_hash for _, subject_hash in places])
    kin = {m for top, *_ in histories.values() if len(top.members) > 1 for m in top.members}
    ranks = await snapshot.stored.ranks_of(_wanted(call), kin)
    placed = []
    for place in places:
        top, *own = histories[place[1]]
        leads = all(ranks.get(m, place) <= place for m in top.members if m != place[1])
        placed += [(place, history) for history in ([top, *own] if leads else own)]
    return placed


def _activity_in(history: History) -> list[Activity]:
    rows: list[Episode | Statement] = [e for e in history.view.episodes if e.kind in ACTIVE_KINDS]
    rows += [statement for statement in history.view.statements if statement.rule == "remember"]
    return [
        Activity(row.subject, min(row.at_us, row.recorded_us), int(row.kind == "message"))
        for row in filter(history.owns, rows)
    ]


def _name_in(history: History, now_us: int) -> str | None:
    moment = present(history.view.statements, now_us)
    named = (f for f in history.facts if (f.latest.about, f.latest.attribute) == (USER, "name"))
    return next((fact.latest.value for fact in named if fact.status(moment) == "active"), None)
