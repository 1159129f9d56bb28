"""Follows requests and commitments from state to state.

The customer, the agent and the application seldom name a task alike, so a statement is matched to
one by its value, then by an id that both mention, and last by being the only thing it can mean.
"""

import re
from collections.abc import Iterator

import orjson

from afterlog.projections.facts.interval import UNSETTLED_STATES, Interval, takes_effect_us
from afterlog.projections.facts.values import value_key
from afterlog.projections.rows import Statement

_TOKEN = re.compile("[0-9a-z][0-9a-z_-]*")
_NAMES_A_THING = re.compile("(?:^|_)(?:id|reference|order|ticket|number)$")
_LOOKS_BACK = 200


class Tasks:
    """Give it statements in the order in which they take effect."""

    def __init__(self) -> None:
        self.intervals: list[Interval] = []
        self._ids: dict[Interval, set[str]] = {}

    def take(self, statement: Statement, confirmation: Statement | None) -> None:
        if statement.confirms:
            self._vouch_for(statement)
        elif statement.forgotten:
            for task in self._meant(statement) if statement.ends else ():
                task.waits_from_us = takes_effect_us(statement)
        else:
            for task in list(self._meant(statement)) or self._begin(statement):
                task.statements.append(statement)
                task.confirmation = confirmation or task.confirmation
                self._ids[task] |= _ids_of(statement)
                if confirmation or not statement.held:
                    task.waits_from_us = None

    def _begin(self, statement: Statement) -> list[Interval]:
        if not (statement.value and statement.attribute) or statement.ends:
            return []
        task = Interval([], statement.valid_from_us, waits_from_us=statement.valid_from_us)
        self.intervals.append(task)
        self._ids[task] = set()
        return [task]

    def _meant(self, statement: Statement) -> Iterator[Interval]:
        """The application's word that a refund is paid settles the request and the promise."""
        done = statement.verified and statement.state == "fulfilled"
        for kind in ("request", "commitment") if done else (statement.kind,):
            if task := self._match(statement, kind):
                yield task

    def _match(self, statement: Statement, kind: str) -> Interval | None:
        moment, ids = takes_effect_us(statement), _ids_of(statement)
        tasks = [
            task
            for task in reversed(self.intervals[-_LOOKS_BACK:])
            if task.latest.kind == kind
            and statement.attribute in ("", task.latest.attribute)
            and not _begins_anew(statement, task)
            and not (ids and self._ids[task] and ids.isdisjoint(self._ids[task]))
        ]
        key = value_key(statement.value)
        named = (t for t in tasks if ids & self._ids[t] or value_key(t.latest.value) == key)
        unsettled = (t for t in tasks if t.deciding(moment).state in UNSETTLED_STATES)
        may_guess = statement.state != "open" or statement.source != "application"
        return next(named, None) or (next(unsettled, None) if may_guess else None)

    def _vouch_for(self, confirmation: Statement) -> None:
        for task in self.intervals:
            if task.latest.attribute == confirmation.attribute and any(
                s.evidence_id == confirmation.confirms for s in task.statements
            ):
                task.confirmation, task.waits_from_us = confirmation, None


def _begins_anew(statement: Statement, task: Interval) -> bool:
    """Asking or promising again, once the matter was settled, is another task."""
    moment = takes_effect_us(statement)
    settled = task.deciding(moment).state not in UNSETTLED_STATES
    reopens = settled and statement.state == "open" and not statement.verified
    return reopens or task.status(moment) == "expired"


def _ids_of(statement: Statement) -> set[str]:
    details: dict[str, str] = orjson.loads(statement.details or "{}")
    named = {value_key(value) for name, value in details.items() if _NAMES_A_THING.search(name)}
    tokens = _TOKEN.findall(value_key(statement.value))
    return named | {token for token in tokens if _looks_like_an_id(token)}


def _looks_like_an_id(token: str) -> bool:
    """R17 and 2033568069 do. The 40 of "$40" does not."""
    return any(map(str.isdigit, token)) and (token[0].isalpha() or len(token) >= 6)
