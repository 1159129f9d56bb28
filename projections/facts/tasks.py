"""Follows requests and commitments from state to state.

The customer, the agent and the application seldom name a task alike, so a statement is matched to
one by an id that both mention, and else to the unsettled one that it can mean and that was last
spoken of. A promise is tied to the request that it answers, and goes the way of that.
"""

import re
from dataclasses import dataclass

import orjson

from afterlog.api.times import DAY_US
from afterlog.projections.facts.fact import Interval, takes_effect_us
from afterlog.projections.facts.values import value_key
from afterlog.projections.kinds import GIVEN_UP, REOPENED, TASK_KINDS, UNSETTLED_STATES, kind_of
from afterlog.projections.rows import Statement

_TOKEN = re.compile("[0-9a-z][0-9a-z_-]*")
_NAMES_A_THING = re.compile("(?:^|_)(?:id|reference|order|ticket|number)$")
_LOOKS_BACK = 100
_STILL_IN_MIND_US = 7 * DAY_US
"""An older request is not what "a refund instead" gives up, unless its id is named."""


@dataclass(slots=True)
class _Name:
    """What a statement, or all those of a task, call it."""

    action: str
    ids: set[str]
    labelled: dict[str, str]
    """The ids whose sort is known. Two refunds on one order differ in one of them."""
    values: set[str]

    def may_be(self, other: "_Name") -> bool:
        other_ids = self.ids and other.ids and self.ids.isdisjoint(other.ids)
        clash = any(other.labelled.get(sort, each) != each for sort, each in self.labelled.items())
        return self.action in ("", other.action) and not (other_ids or clash)

    def learn(self, other: "_Name") -> None:
        self.ids |= other.ids
        self.labelled |= other.labelled
        self.values |= other.values


@dataclass(slots=True, eq=False)
class _Task:
    fact: Interval
    name: _Name
    request: "_Task | None" = None
    """The one that a promise answers."""


class Tasks:
    """Give it statements in the order in which they take effect."""

    def __init__(self) -> None:
        self._tasks: list[_Task] = []

    @property
    def intervals(self) -> list[Interval]:
        """Leaves out what the application has recorded, and nobody has asked for or promised."""
        return [t.fact for t in self._tasks if not all(s.implied for s in t.fact.statements)]

    def take(self, statement: Statement, confirmation: Statement | None) -> Interval | None:
        """Gives the task that it has become evidence of."""
        name, is_a_promise = _name_of(statement), kind_of(statement).is_promise
        request = self._answered(statement, name) if is_a_promise else self._match(statement, name)
        promise = None
        if is_a_promise or _settles_both(statement):
            promise = self._match(statement, name, promises=True, request=request)
        is_of_the_request = not is_a_promise or _settles_both(statement)
        found = [task for task in (request if is_of_the_request else None, promise) if task]
        if request and not (is_a_promise or name.ids):
            found += self._asked_with(request, statement)
        for task in (found := found or self._begin(statement, name)):
            _add(task.fact, statement, confirmation)
            task.name.learn(name)
            if task.fact.kind.is_promise and request and _answers(statement, name, request):
                task.request = task.request or request
        return found[0].fact if found else None

    def _begin(self, statement: Statement, name: _Name) -> list[_Task]:
        if not statement.value or (statement.implied and not (statement.verified and name.ids)):
            return []
        self._tasks.append(_Task(Interval(statement.valid_from_us), name))
        return self._tasks[-1:]

    def _asked_with(self, request: _Task, statement: Statement) -> list[_Task]:
        """After "cancel A-1 and A-2", words that name neither are of both."""
        moment, asked_in = takes_effect_us(statement), request.fact.latest.message_id
        return [
            task
            for task in self._tasks[-_LOOKS_BACK:]
            if asked_in and statement.message_id and task is not request
            if (task.fact.latest.message_id, task.name.action) == (asked_in, request.name.action)
            if task.fact.state(moment) == request.fact.state(moment)
        ]

    def _answered(self, statement: Statement, name: _Name) -> _Task | None:
        """The same words may have settled it a moment ago."""
        for task in reversed(self._tasks[-_LOOKS_BACK:]) if statement.message_id else ():
            is_moved = task.fact.statements[-1].message_id == statement.message_id
            if is_moved and not task.fact.kind.is_promise and name.may_be(task.name):
                return task
        return self._match(statement, name)

    def _match(
        self,
        statement: Statement,
        name: _Name,
        promises: bool = False,
        request: _Task | None = None,
    ) -> _Task | None:
        """Among the requests, or else among the promises that answer no other than this one."""
        moment = takes_effect_us(statement)
        # The application names its own tasks exactly, so another name is another task.
        may_guess = statement.source != "application" or statement.state != "open"
        reopens = statement.rule.endswith(REOPENED)
        guess = settled = None
        for task in _last_spoken_of_first(self._tasks[-_LOOKS_BACK:], statement):
            fact, known = task.fact, task.name
            if fact.kind.is_promise != promises or not name.may_be(known):
                continue
            if fact.status(moment) == "expired" or (
                promises and _is_another(task, request, statement)
            ):
                continue
            deciding, same_id = fact.deciding(moment), bool(name.ids & known.ids)
            unsettled = deciding.state in UNSETTLED_STATES
            if reopens:
                return task if deciding.state == "fulfilled" and not deciding.verified else None
            is_current = same_id or moment - fact.statements[-1].at_us < _STILL_IN_MIND_US
            if statement.rule.endswith(GIVEN_UP) and not (unsettled and is_current):
                continue
            if promises and not same_id and _is_another_sum(task, statement):
                continue
            # Asking or promising again, once the matter was settled, is another task.
            goes_on = unsettled or statement.state != "open" or deciding.verified
            same_value = bool(name.values & known.values)
            # A bare "refund" may have been said of any.
            is_named = same_value and not (guess and name.values == {name.action})
            if (same_id and goes_on) or (is_named and unsettled):
                return task
            if unsettled and (may_guess or not deciding.verified):
                guess = guess or task
            elif same_value and statement.state != "open":
                settled = settled or task
        return guess or settled


def _answers(promise: Statement, name: _Name, request: _Task) -> bool:
    """Otherwise it is only a guess which request is meant."""
    asked = (s for s in request.fact.statements if s.message_id and s.source == "user")
    return bool(name.ids & request.name.ids) or any(s.session == promise.session for s in asked)


def _settles_both(statement: Statement) -> bool:
    """A refund that is paid, or no longer wanted, is neither asked for nor owed."""
    if statement.verified:
        return statement.state == "fulfilled"
    return statement.source == "user" and statement.state in ("fulfilled", "revoked")


def _last_spoken_of_first(tasks: list[_Task], statement: Statement) -> list[_Task]:
    """Those that its own conversation has spoken of, and then the others, the newest first."""

    def spoken_us(task: _Task) -> int:
        last = task.fact.statements[-1]
        return last.at_us if statement.message_id and last.session == statement.session else 0

    return sorted(tasks, key=spoken_us)[::-1]


def _is_another(promise: _Task, request: _Task | None, statement: Statement) -> bool:
    """Whether it answers a request about another thing. One that was asked again is no other."""
    own = promise.request
    if request is None and statement.source == "user":
        return own is not None or statement.rule.endswith(GIVEN_UP)
    return bool(own and request and not own.name.may_be(request.name))


def _is_another_sum(promise: _Task, statement: Statement) -> bool:
    """A sum may be put right. But once another thing has been asked for, $60 does not pay $25."""
    last, request = promise.fact.statements[-1], promise.request
    if statement.verified or statement.session == last.session:
        return False
    if request:
        asked_us = max((s.at_us for s in request.fact.statements if not s.implied), default=0)
        if request.name.ids or asked_us <= last.at_us:
            return False
    own = promise.fact.details(takes_effect_us(statement)).get("amount")
    other = orjson.loads(statement.details or "{}").get("amount")
    return bool(own and other and value_key(own) != value_key(other))


def _add(task: Interval, statement: Statement, confirmation: Statement | None) -> None:
    moment = takes_effect_us(statement)
    before = task.deciding(moment) if task.statements else None
    task.add(statement)
    task.confirmation = confirmation or task.confirmation
    if confirmation or not statement.held:
        task.waits_from_us = None
    elif before is None or (before.state != statement.state and not before.verified):
        task.wait_from(moment)


def _name_of(statement: Statement) -> _Name:
    """The rules say `request: refund R17`, and an application may say `refund: R17`."""
    details: dict[str, str] = orjson.loads(statement.details or "{}")
    value = value_key(statement.value)
    own_action = (
        value.partition(" ")[0] if statement.attribute in TASK_KINDS else statement.attribute
    )
    action = value_key(details.get("action", own_action))
    labelled = {
        key.removesuffix("_id"): value_key(each)
        for key, each in details.items()
        if key == action or _NAMES_A_THING.search(key)
    }
    ids = {*labelled.values(), *filter(_looks_like_an_id, _TOKEN.findall(value))}
    labelled.pop("reference", None)  # The customer's may be of the refund or of its order.
    return _Name(action, ids, labelled, {value})


def _looks_like_an_id(token: str) -> bool:
    """R17 and 2033568069 do. The 40 of "$40" does not."""
    return any(map(str.isdigit, token)) and (token[0].isalpha() or len(token) >= 4)
