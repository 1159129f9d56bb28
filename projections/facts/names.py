"""Which names stand for the same person or thing."""

import re
from collections import defaultdict
from collections.abc import Iterable

from afterlog.projections.facts.values import value_key
from afterlog.projections.rows import Statement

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


def _root(name: str, links: dict[str, str]) -> str:
    seen = [name]
    while (name := links.get(name, name)) not in seen:
        seen.append(name)
    return min(seen[seen.index(name) :])
