"""The `tenant.events` and `tenant.feedback` calls, whose answers are rows as they stand."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, NamedTuple, TypeVar

from afterlog.api.feedback import Feedback
from afterlog.api.tenant_wide import CustomerEvent, Page, Ranged, TenantEvents, TenantFeedback
from afterlog.api.times import to_micros
from afterlog.projections.facts.values import value_key, value_text
from afterlog.projections.rows import Episode, NoteRow
from afterlog.projections.stores.clickhouse.schema import keys_of
from afterlog.services.core.dispatch import Caller
from afterlog.services.features.facts.business_events import describe_event
from afterlog.services.features.facts.feedback import describe_feedback, handled_in
from afterlog.services.features.tenant_wide.find import may_name
from afterlog.services.features.tenant_wide.population import Population
from afterlog.services.features.tenant_wide.survey import LATEST, MINE, Clue, Paged, Survey
from afterlog.services.views.reads import Reads
from afterlog.streams.events.facts import FeedbackGiven, FeedbackHandled

Row = TypeVar("Row", Episode, NoteRow)

_PAGED = """at_us >= {since:Int64} AND at_us < {until:Int64}
    AND (at_us, subject_hash, seq) < ({at:Int64}, {subject:String}, {seq:Int64})
    ORDER BY at_us DESC, subject_hash DESC, seq DESC LIMIT 1 BY subject_hash, seq"""
_FEWEST_AT_ONCE = 50


class _Found(NamedTuple, Generic[Row]):
    place: tuple[int, str, int]
    row: Row
    """As the caller may see it."""
    customer: str


async def tenant_events(reads: Reads, call: TenantEvents, caller: Caller) -> Page[CustomerEvent]:
    conditions = {
        "kind = 'event'": True,
        "name = {type:String}": call.type,
        "JSONExtractString(body, 'outcome') = {outcome:String}": call.outcome,
        "hasAll(JSONExtractKeys(body, 'entities'), {names:Array(String)})": call.entities,
        **{may_name("episodes", v): v.isascii() and keys_of(v) for v in call.entities.values()},
    }
    clue = _clue(conditions, type=call.type, outcome=call.outcome, names=list(call.entities))
    survey = Survey(reads, caller)
    start = await survey.begin(call, LATEST, "", 0)
    found, paged = await _page(
        survey, start, Episode, call, clue, lambda row: _concerns(row, call.entities)
    )
    events = [
        CustomerEvent(**dict(describe_event(row)), subject=row.subject, customer=customer)
        for _, row, customer in found
    ]
    return Page[CustomerEvent](items=events, **paged)


async def tenant_feedback(reads: Reads, call: TenantFeedback, caller: Caller) -> Page[Feedback]:
    survey, is_mark = Survey(reads, caller), f"type = '{FeedbackHandled.type}'"
    start = await survey.begin(call, LATEST, "", 0)
    handled = f"""(SELECT JSONExtractString(body, 'feedback') AS feedback
        FROM {survey.table(NoteRow)} WHERE {MINE} AND {is_mark}
        GROUP BY feedback HAVING argMax(JSONExtractRaw(body, 'handled'), seq) != 'false')"""
    conditions = {
        f"type = '{FeedbackGiven.type}'": True,
        f"id {'' if call.handled else 'NOT '}IN {handled}": call.handled is not None,
        "JSONExtractString(body, 'verdict') IN {verdicts:Array(String)}": call.verdicts,
        "JSONExtractString(body, 'outcome') = {outcome:String}": call.outcome,
    }
    clue = _clue(conditions, verdicts=call.verdicts, outcome=call.outcome)
    found, paged = await _page(survey, start, NoteRow, call, clue, lambda row: True)
    marks = await survey.rows(NoteRow, {each.place[1] for each in found}, is_mark)
    done = handled_in(mark for own in marks.values() for mark in own)
    items = [describe_feedback(each.row, done) for each in found]
    return Page[Feedback](items=items, **paged)


def _clue(conditions: Mapping[str, object], **parameters: object) -> Clue:
    """A condition whose value is empty is left out."""
    sql = " AND ".join(sql for sql, given in conditions.items() if given)
    return Clue(sql, {name: value for name, value in parameters.items() if value})


async def _page(
    survey: Survey,
    start: tuple[Any, ...],
    row: type[Row],
    call: Ranged[Any],
    clue: Clue,
    wanted: Callable[[Row], bool],
) -> tuple[list[_Found[Row]], Paged]:
    """The latest first."""
    at, subject, seq = start
    at_once = max(call.limit + 1, _FEWEST_AT_ONCE)
    found: list[_Found[Row]] = []
    while True:
        rows = await survey.stored(
            row,
            f"{clue.sql} AND {_PAGED} LIMIT {at_once:d}",
            since=to_micros(call.since) if call.since else -LATEST,
            until=to_micros(call.until) if call.until else LATEST,
            at=at,
            subject=subject,
            seq=seq,
            **clue.parameters,
        )
        found += [each for each in await _shown(survey, survey.visible(rows)) if wanted(each.row)]
        if len(found) > call.limit:
            return found[: call.limit], survey.paged(found[call.limit - 1].place)
        if len(rows) < at_once:
            return found, survey.paged(None)
        at, subject, seq = _place_of(rows[-1])


async def _shown(survey: Survey, rows: list[Row]) -> list[_Found[Row]]:
    histories = await Population(survey).histories({row.subject_hash for row in rows})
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
