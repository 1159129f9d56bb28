"""Finds the words of a query that point back, and the entities that fit them."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from afterlog.projections.rows import Episode
from afterlog.projections.sessions.tools import is_result
from afterlog.projections.text.terms import identifiers
from afterlog.services.retrieval.reads import Reading
from afterlog.services.retrieval.references import chinese, english
from afterlog.services.retrieval.references.referents import Referent, latest_referents
from afterlog.services.retrieval.references.topics import topic_weight
from afterlog.streams.times import DAY_US

_LANGUAGES = (english, chinese)
_LONGEST_QUERY = 500
"""In a longer one, a pronoun most likely points at something in the query itself."""
_MOST_CANDIDATES = 3
_RIVAL_US = 30 * DAY_US
"""What was last named this long before the latest candidate is no longer one."""
_FEW_TERMS = 3
_PEOPLE = frozenset({"user_id", "customer_id", "account_id", "member_id", "agent_id"})
_PLUMBING = frozenset({"request_id", "trace_id", "session_id", "status_id", "error_id"})


class Reference(NamedTuple):
    word: str
    """From Afterlog's own tables, so it is never a customer's text. Empty if none was said."""
    candidates: list[Referent]
    """The latest first."""
    leans: bool
    """The query says little else, so a search has to look for the candidates."""


def resolve(
    query: str, reading: Reading, session: str | None, chases: bool = False
) -> Reference | None:
    """A query that `chases` points back even without a word for it."""
    if len(query) > _LONGEST_QUERY:
        return None
    for word, fits, rest in _pointers(query, chases):
        found = list(islice(latest_referents(reading, session, fits), _MOST_CANDIDATES))
        if found and not any(len(named) > len("2026") for named in identifiers(query)):
            since = found[0].source.at_us - _RIVAL_US
            candidates = [referent for referent in found if referent.source.at_us >= since]
            if len(candidates) == _MOST_CANDIDATES and not any(map(_was_spoken, candidates)):
                return None  # The agent has been looking through a list. None of it stands out.
            return Reference(word, candidates, topic_weight(rest) <= _FEW_TERMS)
    return None


def is_thing(entity_type: str) -> bool:
    """Whether "it" can stand for an entity of this type."""
    return entity_type.endswith("_id") and entity_type not in _PEOPLE | _PLUMBING


def _was_spoken(referent: Referent) -> bool:
    return not (isinstance(referent.source, Episode) and is_result(referent.source))


def _pointers(query: str, chases: bool) -> Iterator[tuple[str, Callable[[str], bool], str]]:
    """Each word that points back, the types that fit it, and the query without it."""
    for language in _LANGUAGES:
        for match in language.TYPED.finditer(query):
            noun = match["noun"].lower()
            types = language.NOUNS.get(noun, (f"{noun}_id",))
            word = match[0].lower() if noun in language.NOUNS else "that one"
            yield word, types.__contains__, query.replace(match[0], " ")
    for language in _LANGUAGES:
        if match := language.PRONOUN.search(language.EMPTY.sub(" ", query)):
            yield match[0].lower(), is_thing, query.replace(match[0], " ", 1)
    if chases:
        yield "", is_thing, ""
