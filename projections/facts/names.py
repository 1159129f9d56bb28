"""Which names stand for the same person or thing."""

from collections import defaultdict
from collections.abc import Iterable

from afterlog.projections.facts.values import value_key
from afterlog.projections.rows import Statement

USER = "user"
NAMING_ATTRIBUTES = ("name", "alias", "nickname")


def same_as(statements: Iterable[Statement]) -> dict[str, str]:
    """Maps each other name to the one that stands for them all, as value keys.

    "sister" is Ana only while no other sister has been named. The customer's own name is left
    out, since a namesake's facts must not become theirs.
    """
    meanings: dict[str, set[str]] = defaultdict(set)
    for statement in statements:
        if not statement.states_a_value or statement.held:
            continue
        about, value = value_key(statement.about), value_key(statement.value)
        if about == USER and statement.kind == "relation":
            meanings[role_key(statement.attribute)].add(value)
        elif about != USER and statement.attribute == "name":
            meanings[about].add(value)
        elif about != USER and statement.attribute in NAMING_ATTRIBUTES:
            meanings[value].add(about)
    links = {name: min(meant) for name, meant in meanings.items() if len(meant) == 1}
    return {name: _root(name, links) for name in links if name != USER}


def role_key(attribute: str) -> str:
    return value_key(attribute.replace("_", " "))


def _root(name: str, links: dict[str, str]) -> str:
    seen = [name]
    while (name := links.get(name, name)) not in seen:
        seen.append(name)
    return min(seen[seen.index(name) :])
