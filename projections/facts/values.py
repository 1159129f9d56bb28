"""How values and names are compared, and found in text."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import orjson
from pydantic import JsonValue

from afterlog.api.ids import RESERVED_PREFIX, derived_id
from afterlog.projections.kinds import kind_of
from afterlog.projections.rows import Statement

_WORD_CHARACTER = re.compile("[0-9A-Za-z\u00c0-\u024f]")


def value_text(value: JsonValue) -> str:
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def value_key(value: str) -> str:
    """Equal for two spellings of one value."""
    return " ".join(unicodedata.normalize("NFKC", value).casefold().split())


def find_word(text: str, word: str) -> tuple[int, int] | None:
    """Where a text first holds a word or its English plural, in any case."""
    return next(_whole_words(f"{re.escape(word)}(?:e?s)?", text), None)


def find_words(text: str, name: str) -> Iterator[tuple[int, int]]:
    """Wherever a text holds a name, in any case, and with or without its spaces and hyphens."""
    parts = re.findall(r"[^\s-]+", name)
    if parts and parts[0].casefold() in text.casefold():
        yield from _whole_words(r"[\s-]?".join(map(re.escape, parts)), text)


def _whole_words(pattern: str, text: str) -> Iterator[tuple[int, int]]:
    for match in re.finditer(pattern, text, re.IGNORECASE):
        if not any(_splits_a_word(text, place) for place in match.span()):
            yield match.span()


def mentions(text_key: str, name_key: str) -> bool:
    """Whether a text holds a name, and not just a longer word. Both are given as value keys."""
    start = text_key.find(name_key) if name_key else -1
    while start >= 0:
        if not (_splits_a_word(text_key, start) or _splits_a_word(text_key, start + len(name_key))):
            return True
        start = text_key.find(name_key, start + 1)
    return False


def _splits_a_word(text: str, place: int) -> bool:
    return 0 < place < len(text) and all(map(_WORD_CHARACTER.match, text[place - 1 : place + 1]))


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
        if about == USER and kind_of(statement).is_relation:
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
    kind = kind_of(statement)
    return of_another or kind.is_relation or kind.is_identifier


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
    if kind_of(statement).is_action:
        value = " ".join(map(corrected, value.split(" ")))
    elif kind_of(statement).is_relation and statement.about != USER:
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
