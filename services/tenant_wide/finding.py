"""The `tenant.find` call."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import TypeVar

from afterlog.projections.clickhouse.tables import TABLE_OF
from afterlog.projections.facts import present
from afterlog.projections.rows import Episode, Statement
from afterlog.services.api.grants import SENSITIVE
from afterlog.services.api.tenant_wide import Customer, FindCustomers, Match, Page
from afterlog.services.caller import Caller
from afterlog.services.retrieval.reads import Reads
from afterlog.services.sensitive.finder import Finder
from afterlog.services.tenant_wide.customers import CUSTOMER_KINDS, describe_customers
from afterlog.services.tenant_wide.identifiers import in_json, in_statement, is_same, may_name
from afterlog.services.tenant_wide.population import History, Population
from afterlog.services.tenant_wide.survey import Survey
from afterlog.streams.errors import ForbiddenError, InvalidInputError

Row = TypeVar("Row", Episode, Statement)

_MOST_ROWS = 20_000
_MOST_MATCHES = 20


async def find_customers(reads: Reads, call: FindCustomers, caller: Caller) -> Page[Customer]:
    _refuse_what_is_withheld(reads, call, caller)
    survey = Survey(reads, caller)
    after = await survey.begin(call, 0, "")
    found = await _look_up(survey, call.identifier)
    placed = {(_doubt(each.matches[0]), survey.hash_of(each.subject)): each for each in found}
    places = sorted(place for place in placed if place > after)
    last = places[call.limit - 1] if len(places) > call.limit else None
    return Page[Customer](items=[placed[p] for p in places[: call.limit]], **survey.paged(last))


async def _look_up(survey: Survey, asked: str) -> list[Customer]:
    statements, events = await asyncio.gather(
        _candidates(survey, Statement, asked), _candidates(survey, Episode, asked)
    )
    statements = [statement for statement in statements if _held_in(statement, asked)]
    events = [event for event in events if _in_event(event, asked)]
    spellings = asked, *(kind + asked for kind in CUSTOMER_KINDS)
    named = {survey.hash_of(each): each for each in spellings if each.startswith(CUSTOMER_KINDS)}
    subjects = {*named, *(s.subject_hash for s in statements), *(e.subject_hash for e in events)}
    matches: dict[History, list[Match]] = {}
    for subject_hash, histories in (await Population(survey).histories(subjects)).items():
        own_events = [event for event in events if event.subject_hash == subject_hash]
        for history in histories:
            if history not in matches:
                matches[history] = list(_in_facts(history, asked, survey.now_us))
            if subject := named.get(subject_hash):
                matches[history].append(Match(kind="id", subject=subject, value=asked))
        for event in own_events:
            history = next(each for each in reversed(histories) if each.owns(event))
            if (shown := history.shown(event)) and (match := _in_event(shown, asked)):
                matches[history].append(match)
    customers = await describe_customers(survey, [each for each in matches if matches[each]])
    return [_with(customer, matches[history]) for history, customer in customers.items()]


def _refuse_what_is_withheld(reads: Reads, call: FindCustomers, caller: Caller) -> None:
    """It would find nobody, and so seem to say that there is no such customer."""
    screen, asked = reads.screens.of(caller), call.identifier
    if screen and (finder := Finder(screen.detectors)).screened(asked) != asked:
        grants = ", ".join(SENSITIVE + name for name in sorted(finder.found))
        raise ForbiddenError(f"To find a customer by that identifier, this key needs {grants}.")


async def _candidates(survey: Survey, row: type[Row], asked: str) -> list[Row]:
    clue = may_name(TABLE_OF[row], asked)
    rows = await survey.stored(row, f"{clue} LIMIT 1 BY subject_hash, seq, n LIMIT {_MOST_ROWS}")
    if len(rows) == _MOST_ROWS:
        raise InvalidInputError(
            "identifier is too common to identify anybody. To list the facts or events that hold "
            "it, ask tenant.facts or tenant.events."
        )
    return [each for each in survey.visible(rows) if each.subject.startswith(CUSTOMER_KINDS)]


def _held_in(statement: Statement, asked: str) -> tuple[str, str] | None:
    held = in_statement(statement) if statement.states_a_value else ()
    return next((pair for pair in held if is_same(asked, *pair)), None)


def _in_event(event: Episode, asked: str) -> Match | None:
    for name, value in in_json("", event.message["entities"]):
        if is_same(asked, name, value):
            subject = event.subject
            return Match(kind="event", subject=subject, id=event.id, attribute=name, value=value)
    return None


def _in_facts(history: History, asked: str, now_us: int) -> Iterator[Match]:
    """What has been retracted was never so, and finds nobody."""
    moment = present(history.view.statements, now_us)
    for fact in (fact for fact in history.facts if not fact.retraction):
        for statement in filter(history.owns, fact.statements):
            if held := _held_in(statement, asked):
                yield Match(
                    kind="fact",
                    subject=statement.subject,
                    id=fact.id,
                    attribute=held[0],
                    value=held[1],
                    status=fact.status(moment),
                )
                break


def _with(customer: Customer, matches: Sequence[Match]) -> Customer:
    return customer.model_copy(update={"matches": sorted(matches, key=_doubt)[:_MOST_MATCHES]})


def _doubt(match: Match) -> int:
    """The customer's own id is the surest match, and a fact that no longer holds the least."""
    return 1 if match.kind == "id" else 2 if match.status in (None, "active") else 3
