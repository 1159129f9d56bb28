"""The `tenant.find` call."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from typing import TypeVar

import orjson
from pydantic import JsonValue

from afterlog.api.base import SENSITIVE
from afterlog.api.tenant_wide import Customer, FindCustomers, Match, Page
from afterlog.errors import ForbiddenError, InvalidInputError
from afterlog.projections.extraction.identifiers import candidates
from afterlog.projections.facts import present
from afterlog.projections.facts.values import USER, value_key, value_text
from afterlog.projections.kinds import kind_of
from afterlog.projections.rows import Episode, Statement
from afterlog.projections.stores.clickhouse.queries import filters
from afterlog.projections.stores.clickhouse.queries.tenant import CUSTOMER_KINDS
from afterlog.services.core.dispatch import Caller
from afterlog.services.features.tenant_wide.bulk_views import BulkViews, History
from afterlog.services.features.tenant_wide.customers import describe_customers
from afterlog.services.features.tenant_wide.snapshot import TenantSnapshot
from afterlog.services.views.reads import Reads
from afterlog.services.views.withholding.finder import Finder

Row = TypeVar("Row", Episode, Statement)

_MOST_ROWS = 20_000
_MOST_MATCHES = 20
_LABEL = re.compile(
    r"""(?: (?:order|ticket|case|tracking|phone|tel|mobile|e-?mail|mailto|number|no|id)[\s:#.]+
          | [\u4e00-\u9fff]+[\s:#]*(?=[0-9a-z+(]) | [#<]\s* )+""",
    re.VERBOSE,
)
_PHONE = r"phone|mobile|cell|whatsapp|contact|(?:^|_)tel(?:$|_)|电话|手机"
_NAMES_A_PHONE = re.compile(_PHONE, re.IGNORECASE)
_NAMES_AN_IDENTIFIER = re.compile(
    rf"""{_PHONE} | mail | 号 | 单 | 邮箱 | (?-i:[a-z]I[dD]$)
    | (?:^|_)(?:id|no|number|ref|reference|code|order|ticket|case|tracking|invoice|booking|account
               |parcel|refund|username)s?$""",
    re.IGNORECASE | re.VERBOSE,
)
_DIALLED = re.compile(r"\+?[\d\s().\-‐-―]{7,}")
_PREFIXED = re.compile(r"[a-z]+(\d{4,})")


def without_label(asked: str) -> str:
    """`Order #A-17` and `订单号A-17` are `a-17`."""
    text = value_key(asked)
    label = _LABEL.match(text)
    return (text[label.end() :] if label else text).rstrip(">.。") or text


def spellings_of(asked: str) -> tuple[str, str]:
    return asked, without_label(asked)


def is_same(asked: str, name: str, held: str) -> bool:
    """`name` is the attribute under which `held` is kept."""
    one, other = without_label(asked), without_label(held)
    if "@" in one or "@" in other:
        return one.replace(" ", "") == other.replace(" ", "")
    bare = ["".join(filter(str.isalnum, each)) for each in (one, other)]
    if bare[0] == bare[1]:
        return bool(bare[0])
    if _NAMES_A_PHONE.search(name):
        return _is_same_phone(one, other)
    # People leave off the ORD of ORD-789012. But ORD-789012 is not TKT-789012.
    prefixed = _PREFIXED.fullmatch(max(bare, key=len))
    return prefixed is not None and prefixed[1] in bare


def in_statement(statement: Statement) -> Iterator[tuple[str, str]]:
    """The names and values that point to the customer. Their sister's phone does not."""
    sort, is_thing, thing = statement.about.partition(":")
    if is_thing:
        yield sort, thing
    elif statement.about != USER:
        yield from in_json("about", statement.about)
        return
    if kind_of(statement).is_identifier and not statement.value_json:
        yield statement.attribute, statement.value
    else:
        value = orjson.loads(statement.value_json) if statement.value_json else statement.value
        yield from in_json(statement.attribute, value)
    yield from in_json("", orjson.loads(statement.details or "{}"))


def in_json(name: str, value: JsonValue) -> Iterator[tuple[str, str]]:
    """What is an identifier by its name or by its looks. A budget of 20000 is not."""
    if isinstance(value, dict):
        for inner, each in value.items():
            yield from in_json(inner, each)
    elif isinstance(value, list):
        for each in value:
            yield from in_json(name, each)
    elif value is not None:
        text = value_text(value)
        if _NAMES_AN_IDENTIFIER.search(name) or _looks_like_one(text):
            yield name, text


def _looks_like_one(text: str) -> bool:
    mixed = sum(map(str.isdigit, text)) >= 3 and any(map(str.isalpha, text))
    return " " not in text and (mixed or "@" in text)


def _is_same_phone(one: str, other: str) -> bool:
    """A number that has no country code may be any country's."""
    if not (_DIALLED.fullmatch(one) and _DIALLED.fullmatch(other)):
        return False
    from phonenumbers import MatchType, is_number_match

    return any(
        is_number_match(a, b) in (MatchType.EXACT_MATCH, MatchType.NSN_MATCH)
        for a in _readings(one)
        for b in _readings(other)
    )


def _readings(number: str) -> list[str]:
    """A country code may be there without its plus."""
    number = re.sub("^00", "+", number.replace("(0)", ""))
    coded = None if number.startswith("+") else candidates.international(f"+{number}")
    return [number, coded] if coded else [number]


async def find_customers(reads: Reads, call: FindCustomers, caller: Caller) -> Page[Customer]:
    _refuse_what_is_withheld(reads, call, caller)
    snapshot = TenantSnapshot(reads, caller)
    after = await snapshot.begin(call, 0, "")
    found = await _look_up(snapshot, call.identifier)
    placed = {(_doubt(each.matches[0]), snapshot.hash_of(each.subject)): each for each in found}
    places = sorted(place for place in placed if place > after)
    last = places[call.limit - 1] if len(places) > call.limit else None
    return Page[Customer](items=[placed[p] for p in places[: call.limit]], **snapshot.paged(last))


async def _look_up(snapshot: TenantSnapshot, asked: str) -> list[Customer]:
    statements, events = await asyncio.gather(
        _candidates(snapshot, Statement, asked), _candidates(snapshot, Episode, asked)
    )
    statements = [statement for statement in statements if _held_in(statement, asked)]
    events = [event for event in events if _in_event(event, asked)]
    spellings = asked, *(kind + asked for kind in CUSTOMER_KINDS)
    named = {snapshot.hash_of(each): each for each in spellings if each.startswith(CUSTOMER_KINDS)}
    subjects = {*named, *(s.subject_hash for s in statements), *(e.subject_hash for e in events)}
    matches: dict[History, list[Match]] = {}
    for subject_hash, histories in (await BulkViews(snapshot).histories(subjects)).items():
        own_events = [event for event in events if event.subject_hash == subject_hash]
        for history in histories:
            if history not in matches:
                matches[history] = list(_in_facts(history, asked, snapshot.now_us))
            if subject := named.get(subject_hash):
                matches[history].append(Match(kind="id", subject=subject, value=asked))
        for event in own_events:
            history = next(each for each in reversed(histories) if each.owns(event))
            if (shown := history.shown(event)) and (match := _in_event(shown, asked)):
                matches[history].append(match)
    customers = await describe_customers(snapshot, [each for each in matches if matches[each]])
    return [_with(customer, matches[history]) for history, customer in customers.items()]


def _refuse_what_is_withheld(reads: Reads, call: FindCustomers, caller: Caller) -> None:
    """It would find nobody, and so seem to say that there is no such customer."""
    screen, asked = reads.screens.of(caller), call.identifier
    if screen and (finder := Finder(screen.detectors)).screened(asked) != asked:
        grants = ", ".join(SENSITIVE + name for name in sorted(finder.found))
        raise ForbiddenError(f"To find a customer by that identifier, this key needs {grants}.")


async def _candidates(snapshot: TenantSnapshot, row: type[Row], asked: str) -> list[Row]:
    rows = await snapshot.stored.matching(row, filters.naming(row, spellings_of(asked)), _MOST_ROWS)
    if len(rows) == _MOST_ROWS:
        raise InvalidInputError(
            "identifier is too common to identify anybody. To list the facts or events that hold "
            "it, ask tenant.facts or tenant.events."
        )
    return [
        each for each in await snapshot.visible(rows) if each.subject.startswith(CUSTOMER_KINDS)
    ]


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
