"""The `tenant.customers` call, and what it says of each customer."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from afterlog.api.tenant_wide import Customer, ListCustomers, Page
from afterlog.api.times import from_micros, to_micros
from afterlog.projections.facts import present
from afterlog.projections.facts.values import USER
from afterlog.projections.links import LINK_NOTES
from afterlog.projections.rows import Episode, NoteRow, Statement
from afterlog.projections.stores.clickhouse.client import chunks
from afterlog.services.core.dispatch import Caller
from afterlog.services.features.tenant_wide.population import History, Population
from afterlog.services.features.tenant_wide.survey import (
    AMONG,
    LATEST,
    MINE,
    SUBJECTS_AT_ONCE,
    Survey,
)
from afterlog.services.views.reads import Reads

CUSTOMER_KINDS = ("user:", "device:")

Place = tuple[int, str]

_HAPPENINGS = ("message", "event")
# A write that is dated ahead must not keep its customer at the top.
_WHEN = "least(at_us, recorded_us)"
_ACCENTS = re.compile("[\u0300-\u036f]")


class _Activity(NamedTuple):
    subject: str
    last_us: int
    messages: int


async def list_customers(reads: Reads, call: ListCustomers, caller: Caller) -> Page[Customer]:
    survey = Survey(reads, caller)
    before: Place | None = await survey.begin(call, LATEST, "")
    found: list[tuple[Place, Customer]] = []
    while before and len(found) <= call.limit:
        places = await _ranked(survey, call, before, call.limit + 1)
        before = places[-1] if len(places) > call.limit else None
        found += await _described(survey, call, places)
    # A visitor and its customer may share a place, and a page must not end between them.
    last = found[call.limit - 1][0] if len(found) > call.limit else None
    items = [customer for place, customer in found if last is None or place >= last]
    total = await _total(survey, call) if call.count else None
    return Page[Customer](items=items, total=total, **survey.paged(last))


async def _described(
    survey: Survey, call: ListCustomers, places: list[Place]
) -> list[tuple[Place, Customer]]:
    placed = await _once_each(survey, call, places)
    described = await describe_customers(survey, [history for _, history in placed])
    found = [(place, described[history]) for place, history in placed if history in described]
    words = _bare(call.named or "").split()
    return [each for each in found if all(word in _bare(each[1].name or "") for word in words)]


async def _total(survey: Survey, call: ListCustomers) -> int:
    """A subject is one customer, unless it has a link, an erasure under way, or another name."""
    unfinished = survey.runtime.control.erasures.unfinished.values()
    doubtful = f"""{int(bool(call.named))} OR subject_hash IN {{erased:Array(String)}}
        OR subject_hash IN (SELECT subject_hash FROM {survey.table(NoteRow)}
            WHERE {MINE} AND type IN {tuple(sorted(LINK_NOTES))})"""
    active, parameters = _active(survey, call)
    ((plain, others),) = await survey.select(
        f"""SELECT countIf(NOT doubtful), groupArrayIf((last, subject_hash), doubtful)
        FROM (SELECT last, subject_hash, ({doubtful}) AS doubtful FROM ({active}))""",
        erased=[job.subject_hash for job in unfinished],
        **parameters,
    )
    places = [(int(last_us), subject_hash) for last_us, subject_hash in others]
    total = int(plain)
    for start in range(0, len(places), SUBJECTS_AT_ONCE):
        total += len(await _described(survey, call, places[start : start + SUBJECTS_AT_ONCE]))
    return total


def _bare(name: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", name)).lower()


async def describe_customers(
    survey: Survey, histories: Sequence[History]
) -> dict[History, Customer]:
    """Leaves out those of whom nothing is held."""
    counted = await _count(survey, [each.members[0] for each in histories if not each.is_whole])
    customers = {}
    for history in histories:
        own = list(filter(None, [counted.get(history.members[0]), *_activity_in(history)]))
        if own:
            subject = history.subject or own[0].subject
            customers[history] = Customer(
                subject=subject,
                user=subject.removeprefix("user:") if subject.startswith("user:") else None,
                name=_name_in(history, survey.now_us),
                last_active=from_micros(max(each.last_us for each in own)),
                messages=sum(each.messages for each in own),
            )
    return customers


async def _ranked(
    survey: Survey, call: ListCustomers, before: Place, limit: int, among: Sequence[str] = ()
) -> list[Place]:
    active, parameters = _active(survey, call, among)
    rows = await survey.select(
        f"""{active} AND (last, subject_hash) < ({{at:Int64}}, {{hash:String}})
        ORDER BY last DESC, subject_hash DESC LIMIT {limit:d}""",
        at=before[0],
        hash=before[1],
        **parameters,
    )
    return [(last_us, subject_hash) for last_us, subject_hash in rows]


def _active(
    survey: Survey, call: ListCustomers, among: Sequence[str] = ()
) -> tuple[str, dict[str, object]]:
    """A query for the subjects that may be wanted, each with when it was `last` active."""
    named = f"""subject_hash IN (SELECT subject_hash FROM {survey.table(Statement)}
        WHERE {MINE} AND about = '{USER}' AND attribute = 'name' AND arrayAll(
            word -> position(
                lowerUTF8(replaceRegexpAll(normalizeUTF8NFKD(value), {{accents:String}}, '')), word
            ) > 0, {{words:Array(String)}}))"""
    mine = f"""{MINE} AND {AMONG if among else 1} AND {named if call.named else 1}
        AND (startsWith(subject, {{user:String}}) OR startsWith(subject, {{device:String}}))"""
    user, device = (kind + (call.prefix or "") for kind in CUSTOMER_KINDS)
    sql = f"""SELECT max(moment) AS last, subject_hash FROM (
            SELECT subject_hash, {_WHEN} AS moment FROM {survey.table(Episode)}
            WHERE {mine} AND kind IN {_HAPPENINGS}
            UNION ALL SELECT subject_hash, {_WHEN} AS moment FROM {survey.table(Statement)}
            WHERE {mine} AND rule = 'remember'
        ) GROUP BY subject_hash HAVING last >= {{since:Int64}}"""
    return sql, {
        "user": user,
        "device": device,
        "subjects": list(among),
        "since": to_micros(call.since) if call.since else -LATEST,
        "accents": _ACCENTS.pattern,
        "words": _bare(call.named or "").split(),
    }


async def _once_each(
    survey: Survey, call: ListCustomers, places: list[Place]
) -> list[tuple[Place, History]]:
    """Of the subjects that are one customer, the most recently active gives it its place."""
    histories = await Population(survey).histories([subject_hash for _, subject_hash in places])
    kin = {m for top, *_ in histories.values() if len(top.members) > 1 for m in top.members}
    ranks: dict[str, Place] = {}
    for some in chunks(kin):
        ranks |= {p[1]: p for p in await _ranked(survey, call, (LATEST, ""), len(some), some)}
    placed = []
    for place in places:
        top, *own = histories[place[1]]
        leads = all(ranks.get(m, place) <= place for m in top.members if m != place[1])
        placed += [(place, history) for history in ([top, *own] if leads else own)]
    return placed


async def _count(survey: Survey, subjects: list[str]) -> dict[str, _Activity]:
    found: dict[str, _Activity] = {}
    for some in chunks(subjects):
        rows = await survey.select(
            f"""SELECT subject_hash, any(subject), max({_WHEN}),
                uniqExactIf((seq, n), kind = 'message')
            FROM {survey.table(Episode)} WHERE {MINE} AND {AMONG} AND kind IN {_HAPPENINGS}
            GROUP BY subject_hash""",
            subjects=some,
        )
        found |= {subject_hash: _Activity(*rest) for subject_hash, *rest in rows}
    return found


def _activity_in(history: History) -> list[_Activity]:
    rows: list[Episode | Statement] = [e for e in history.view.episodes if e.kind in _HAPPENINGS]
    rows += [statement for statement in history.view.statements if statement.rule == "remember"]
    return [
        _Activity(row.subject, min(row.at_us, row.recorded_us), int(row.kind == "message"))
        for row in filter(history.owns, rows)
    ]


def _name_in(history: History, now_us: int) -> str | None:
    moment = present(history.view.statements, now_us)
    named = (f for f in history.facts if (f.latest.about, f.latest.attribute) == (USER, "name"))
    return next((fact.latest.value for fact in named if fact.status(moment) == "active"), None)
