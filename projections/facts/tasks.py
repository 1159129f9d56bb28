"""Follows requests and commitments from state to state.

The customer, the agent and the application seldom name a task alike, so a statement is matched to
one by an id that both mention, and else to the latest unsettled one that it can mean.
"""

import re
from dataclasses import dataclass

import orjson

from afterlog.projections.facts.fact import Interval, takes_effect_us
from afterlog.projections.facts.values import value_key
from afterlog.projections.kinds import TASK_KINDS, UNSETTLED_STATES
from afterlog.projections.rows import Statement

_TOKEN = re.compile("[0-9a-z][0-9a-z_-]*")
_NAMES_A_THING = re.compile("(?:^|_)(?:id|reference|order|ticket|number)$")
_LOOKS_BACK = 100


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


class Tasks:
    """Give it statements in the order in which they take effect."""

    def __init__(self) -> None:
        self._tasks: list[tuple[Interval, _Name]] = []

    @property
    def intervals(self) -> list[Interval]:
        """Leaves out what the application has recorded, and nobody has asked for or promised."""
        return [task for task, _ in self._tasks if not all(s.implied for s in task.statements)]

    def take(self, statement: Statement, confirmation: Statement | None) -> Interval | None:
        """Gives the task that it has become evidence of."""
        name = _name_of(statement)
        # The application's word that a refund is paid settles the request and the promise.
        is_done = statement.verified and statement.state == "fulfilled"
        kinds = TASK_KINDS if is_done else (statement.kind,)
        found = [match for kind in kinds if (match := self._match(statement, name, kind))]
        found = found or self._begin(statement, name)
        for task, known in found:
            _add(task, statement, confirmation)
            known.learn(name)
        return found[0][0] if found else None

    def _begin(self, statement: Statement, name: _Name) -> list[tuple[Interval, _Name]]:
        if not statement.value or (statement.implied and not (statement.verified and name.ids)):
            return []
        task = Interval(statement.valid_from_us)
        self._tasks.append((task, name))
        return [(task, name)]

    def _match(self, statement: Statement, name: _Name, kind: str) -> tuple[Interval, _Name] | None:
        moment = takes_effect_us(statement)
        # The application names its own tasks exactly, so another name is another task.
        may_guess = statement.source != "application" or statement.state != "open"
        guess = settled = None
        for task, known in reversed(self._tasks[-_LOOKS_BACK:]):
            if task.latest.kind != kind or not name.may_be(known):
                continue
            if task.status(moment) == "expired":
                continue
            deciding, same_id = task.deciding(moment), bool(name.ids & known.ids)
            unsettled = deciding.state in UNSETTLED_STATES
            # Asking or promising again, once the matter was settled, is another task.
            goes_on = unsettled or statement.state != "open" or deciding.verified
            same_value = bool(name.values & known.values)
            if (same_id and goes_on) or (same_value and unsettled):
                return task, known
            if unsettled and (may_guess or not deciding.verified):
                guess = guess or (task, known)
            elif same_value and statement.state != "open":
                settled = settled or (task, known)
        return guess or settled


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
