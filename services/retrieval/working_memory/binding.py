"""The server's half of `bind`: every value that a field may have, from the best kind of source."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import orjson

from afterlog.api.sessions import Bind, Candidate, Candidates, Origin
from afterlog.projections.extraction.model import Entity, Turn
from afterlog.projections.extraction.reader import read_turn
from afterlog.projections.facts import value_key
from afterlog.projections.facts.values import value_text
from afterlog.projections.rows import Source
from afterlog.projections.sessions import Session, Variable
from afterlog.projections.sessions.tool_calls import id_type, snake_case
from afterlog.services.core.dispatch import Caller
from afterlog.services.retrieval.working_memory.reading import time_of
from afterlog.services.views.lines import Line, Said
from afterlog.services.views.reads import Reading, Reads
from afterlog.services.views.references import latest_referents
from afterlog.services.views.withholding.cuts import has_marker

_SYNONYMS = {
    "email_address": "email",
    "phone_id": "phone",  # As phone_number is read.
    "mobile": "phone",
    "telephone": "phone",
    "shipping_address": "address",
    "delivery_address": "address",
    "full_name": "name",
    "customer_name": "name",
    "amount": "money",
}
_THE_USER = {"user", "user_id", "customer_id"}
_PERSONAL = {"email", "phone", "address"}
"""One that was merely mentioned may be anybody's. Only a fact says that it is the user's."""
_PASSING = {"money", "date"}
"""Taken only from what the user has said in this session."""


class _Found(NamedTuple):
    value: Any
    origin: Origin
    row: Source | None = None


class Binder:
    def __init__(self, reads: Reads) -> None:
        self._reads = reads

    async def bind(self, call: Bind, caller: Caller) -> Candidates:
        reading = await self._reads.begin(call, caller)
        session = reading.session(call.session)
        finder = _Finder(reading, session)
        named = read_turn(Turn("user", call.query, reading.now), {}).entities if call.query else ()
        fields = {
            field: _distinct(finder.find(_names([field, *others]), call.query or "", named))
            for field, others in call.fields.items()
        }
        lines = [
            _line(field, found) for field, each in fields.items() for found in each if found.row
        ]
        return Candidates(
            fields={field: list(map(_candidate, each)) for field, each in fields.items()},
            **await self._reads.finish(reading, lines, call.query, call.session),
        )


class _Finder:
    def __init__(self, reading: Reading, session: Session) -> None:
        self._reading = reading
        self._session = session
        self._state = reading.state(session)

    def find(self, names: set[str], query: str, named: Sequence[Entity]) -> list[_Found]:
        if found := [_Found(_value(e.type, e.value), "query") for e in named if e.type in names]:
            return found
        found = self._from_session(names) or list(self._from_facts(names))
        found = [each for each in found if not has_marker(str(each.value))]
        if not found and names & _THE_USER and self._reading.call.whose.startswith("user:"):
            return [_Found(self._reading.call.whose.removeprefix("user:"), "user")]
        spelled = [each for each in found if value_key(str(each.value)) in value_key(query)]
        return spelled or found

    def _from_session(self, names: set[str]) -> list[_Found]:
        """State holds until the user names another. What they have just named comes first."""
        variables = [v for name, v in self._state.items() if names & _names([name])]
        variables = [variable for variable in variables if not self._was_replaced(variable, names)]
        variable = max(variables, key=lambda each: each.source.seq, default=None)
        mentioned = list(self._mentioned(names))
        if variable:
            since = variable.source.seq, variable.source.n
            mentioned = [m for m in mentioned if m.row and (m.row.seq, m.row.n) > since]
        last = next((t for t in reversed(self._session.turns) if t.role == "user"), None)
        if just_named := [found for found in mentioned if found.row is last]:
            return just_named
        if variable:
            origin: Origin = "tool" if variable.tool else "state"
            return [_Found(variable.value, origin, variable.source), *mentioned]
        return mentioned

    def _was_replaced(self, variable: Variable, names: set[str]) -> bool:
        """A tool's result holds the old address, and the customer has corrected it since."""
        repeats = self._reading.facts.replaced.repeated_in(value_text(variable.value))
        olds = (
            s.fact for s in repeats if not s.in_part and names & _names([s.fact.latest.attribute])
        )
        ends = filter(None, (old.retraction or old.ended_by for old in olds))
        return any(end.seq > variable.source.seq for end in ends)

    def _mentioned(self, names: set[str]) -> Iterator[_Found]:
        """All that fit, from the latest session that has any."""
        fitting = names - _PERSONAL
        referents = latest_referents(self._reading, self._session.id, fitting.__contains__)
        if (first := next(referents, None)) is None:
            return
        rivals = takewhile(lambda other: other.source.session == first.source.session, referents)
        for found in (first, *rivals):
            row, role = found.source, getattr(found.source, "role", None)
            if found.type not in _PASSING or (row.session, role) == (self._session.id, "user"):
                yield _Found(_value(found.type, found.value), "entity" if role else "fact", row)

    def _from_facts(self, names: set[str]) -> Iterator[_Found]:
        """With any value that waits to contradict one, which leaves the field ambiguous."""
        facts = self._reading.facts
        held = [f for f in facts.active if names & _names([f.latest.attribute])]
        held = [fact for fact in held if fact.latest.about == "user"]
        rivals = [f for f in facts.questions if any(rival in held for rival in f.contradicts)]
        for row in (fact.latest for fact in (*held, *rivals)):
            yield _Found(orjson.loads(row.value_json) if row.value_json else row.value, "fact", row)


def _names(given: Sequence[str]) -> set[str]:
    """What memory may call a field: `orderNumber`, `order_ids` and `order` are `order_id`."""
    names = set()
    for name in map(snake_case, given):
        one = re.sub("ies$", "y", name).removesuffix("s")
        names |= {name, one, id_type(one) or f"{one}_id"}
    return names | {_SYNONYMS[name] for name in names if name in _SYNONYMS}


def _value(entity_type: str, value: str) -> str:
    """Money is an amount and a currency, and a field takes the amount."""
    return value.partition(" ")[0] if entity_type == "money" else value


def _distinct(found: list[_Found]) -> list[_Found]:
    firsts: dict[str, _Found] = {}
    for each in found:
        firsts.setdefault(value_key(str(each.value)), each)
    return list(firsts.values())


def _line(field: str, found: _Found) -> Line:
    assert found.row is not None
    said = Said(f"{field}: {orjson.dumps(found.value).decode()}", [found.row])
    return Line([said, f" ({found.origin})"], found.row.id, found.origin)


def _candidate(found: _Found) -> Candidate:
    value, origin, row = found
    if row is None:
        return Candidate(value=value, origin=origin)
    session = row.session or None
    return Candidate(value=value, origin=origin, source=row.id, session=session, at=time_of(row))
