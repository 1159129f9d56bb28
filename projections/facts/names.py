"""Which names stand for the same person or thing."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import orjson

from afterlog.projections.facts.kinds import TASK_KINDS
from afterlog.projections.facts.values import value_key
from afterlog.projections.rows import Statement
from afterlog.streams.ids import RESERVED_PREFIX, derived_id

USER = "user"
NAMING_ATTRIBUTES = ("name", "alias", "nickname")

_THING = re.compile("^(?:order|ticket|parcel|thing):")


def same_as(statements: Iterable[Statement]) -> dict[str, str]:
    """Maps each other name to the one that stands for them all, as name keys.

    "sister" is Ana only while no other sister has been named. The customer's own name is left
    out, since a namesake's facts must not become theirs.
    """
    meanings: dict[str, set[str]] = defaultdict(set)
    for statement in statements:
        if not statement.states_a_value or statement.held:
            continue
        about, value = name_key(statement.about), name_key(statement.value)
        if about == USER and statement.kind == "relation":
            meanings[name_key(statement.attribute)].add(value)
        elif about != USER and statement.attribute == "name":
            meanings[about].add(value)
        elif about != USER and statement.attribute in NAMING_ATTRIBUTES:
            meanings[value].add(about)
    links = {name: min(meant) for name, meant in meanings.items() if len(meant) == 1}
    return {name: _root(name, links) for name in links if name != USER}


def name_key(name: str) -> str:
    """A person or thing as people would speak of it: `order:A-17` is `a-17`."""
    return value_key(_THING.sub("", name).replace("_", " "))


def gives_a_name(statement: Statement) -> bool:
    """Whether its value is a person or a thing that other facts may be about."""
    of_another = statement.about != USER and statement.attribute in NAMING_ATTRIBUTES
    return of_another or statement.kind in ("relation", "identifier")


def name_digest(renaming_id: str, name: str) -> str:
    return derived_id(RESERVED_PREFIX, renaming_id, name_key(name))


def renamed(statement: Statement, renaming: Statement) -> Statement:
    """As it reads once a name has been corrected.

    What a tool or an event reported of one order is not thereby true of another, so it stays.
    """
    if statement.source in ("tool", "event"):
        return statement

    def corrected(name: str) -> str:
        if name == USER or name_digest(renaming.id, name) != renaming.covers:
            return name
        sort = _THING.match(name)
        return (sort[0] if sort else "") + renaming.value

    about, value = corrected(statement.about), statement.value
    if statement.kind in (*TASK_KINDS, "authorisation"):
        value = " ".join(map(corrected, value.split(" ")))
    elif statement.kind == "relation" and statement.about != USER:
        value = corrected(value)
    details = orjson.loads(statement.details or "{}")
    new_details = {name: corrected(each) for name, each in details.items()}
    if (about, value, new_details) == (statement.about, statement.value, details):
        return statement
    return replace(
        statement,
        about=about,
        value=value,
        details=orjson.dumps(new_details).decode() if details else "",
        sources=[*statement.sources, renaming.id],
    )


def _root(name: str, links: dict[str, str]) -> str:
    seen = [name]
    while (name := links.get(name, name)) not in seen:
        seen.append(name)
    return min(seen[seen.index(name) :])
