"""Finds the words of a query that point back, and the entities that fit them."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from afterlog.api.times import DAY_US
from afterlog.projections.facts import value_key
from afterlog.projections.reader.dialogue_acts import Act
from afterlog.projections.rows import Episode, Statement
from afterlog.projections.sessions.tool_calls import is_result
from afterlog.projections.text.terms import identifiers, topic_terms
from afterlog.services.views.reads import Reading
from afterlog.services.views.references import chinese, english

_LANGUAGES = (english, chinese)
_LONGEST_QUERY = 500
"""In a longer one, a pronoun most likely points at something in the query itself."""
_MOST_CANDIDATES = 3
_RIVAL_US = 30 * DAY_US
"""What was last named this long before the latest candidate is no longer one."""
_FEW_TERMS = 3
_PEOPLE = frozenset({"user_id", "customer_id", "account_id", "member_id", "agent_id"})
_PLUMBING = frozenset({"request_id", "trace_id", "session_id", "status_id", "error_id"})
_LONGEST_CHASER = 120
_OPENING = 60
_LITTLE = 3
"""Two words of English weigh less than this, and so does one of Chinese."""


class Referent(NamedTuple):
    type: str
    value: str
    confidence: float
    source: Episode | Statement

    @property
    def key(self) -> tuple[str, str]:
        return self.type, value_key(self.value)


def latest_referents(
    reading: Reading, session: str | None, fits: Callable[[str], bool]
) -> Iterator[Referent]:
    """Each once, session by session from this one back, and none that has been corrected."""
    seen: set[tuple[str, str]] = set()
    facts = reading.facts
    for referent in _all(reading, session, fits):
        if (key := referent.key) not in seen and not facts.is_withdrawn(*key):
            seen.add(key)
            yield referent


def _all(reading: Reading, session: str | None, fits: Callable[[str], bool]) -> Iterator[Referent]:
    working = reading.view.working
    own = working.by_id.get(session or "")
    asserted = _asserted(reading, fits)
    for each in [own, *working.before(session)] if own else working.before(session):
        found = [Referent(*mention) for mention in each.mentions.values() if fits(mention.type)]
        while asserted and asserted[-1].source.at_us >= each.first.at_us:
            found.append(asserted.pop())
        yield from sorted(found, key=_when, reverse=True)
    yield from reversed(asserted)


def _asserted(reading: Reading, fits: Callable[[str], bool]) -> list[Referent]:
    """What the application has stated, oldest first. No message need have named it."""
    stated = (fact.latest for fact in reading.facts.active)
    found = [
        Referent(s.attribute, s.value, s.confidence, s)
        for s in stated
        if not s.message_id and s.about == "user" and fits(s.attribute)
    ]
    return sorted(found, key=_when)


def _when(referent: Referent) -> tuple[int, int, int]:
    return referent.source.at_us, referent.source.seq, referent.source.n


def topic_weight(text: str) -> float:
    """About one for each word of English that names a topic, and for each character of Chinese."""
    for language in _LANGUAGES:
        text = language.FRAMING.sub(" ", language.CHASING.sub(" ", text))
    return sum(topic_terms(text).values())


def act_by_rules(query: str) -> Act:
    """For English and Chinese. What they miss is left to the reader's model."""
    if _only_chases(query):
        return "follow-up"
    return "reference" if _says_little_but_it(query) else "other"


def opens_with_pronoun(query: str) -> bool:
    """Whether a pronoun comes before any topic, and so stands for something said earlier."""
    for language in _LANGUAGES:
        plain = language.EMPTY.sub(" ", query[:_OPENING])
        if match := language.PRONOUN.search(plain):
            return not topic_terms(plain[: match.start()])
    return False


def _says_little_but_it(query: str) -> bool:
    """As "Can I cancel it?" and 那个能取消吗 do."""
    if len(query) > _OPENING:
        return False
    for language in _LANGUAGES:
        rest, pronouns = language.PRONOUN.subn(" ", language.EMPTY.sub(" ", query))
        if pronouns:
            return topic_weight(rest) < _LITTLE
    return False


def _only_chases(query: str) -> bool:
    """Whether it is of the kind of "Any update?", "Has it shipped?" and 怎么还没到."""
    if len(query) > _LONGEST_CHASER:
        return False
    for language in _LANGUAGES:
        if language.CHASING.search(query):
            return not topic_weight(language.PRONOUN.sub(" ", query))
    return False


class Reference(NamedTuple):
    word: str
    """From Afterlog's own tables, so it is never a customer's text. Empty if none was said."""
    candidates: list[Referent]
    """The latest first."""
    leans: bool
    """The query says little else, so a search has to look for the candidates."""


def resolve(
    query: str, reading: Reading, session: str | None, points_back: bool | None = None
) -> Reference | None:
    """`points_back`, where it is known, outranks a pronoun: "Do they own a dog?" does not."""
    if len(query) > _LONGEST_QUERY:
        return None
    for word, fits, rest in _pointers(query, bool(points_back)):
        found = list(islice(latest_referents(reading, session, fits), _MOST_CANDIDATES))
        if found and not any(len(named) > len("2026") for named in identifiers(query)):
            since = found[0].source.at_us - _RIVAL_US
            candidates = [referent for referent in found if referent.source.at_us >= since]
            if len(candidates) == _MOST_CANDIDATES and not any(map(_was_spoken, candidates)):
                return None  # The agent has been looking through a list. None of it stands out.
            is_overruled = points_back is False and fits is is_thing
            leans = points_back or (topic_weight(rest) <= _FEW_TERMS and not is_overruled)
            return Reference(word, candidates, leans)
    return None


def is_thing(entity_type: str) -> bool:
    """Whether "it" can stand for an entity of this type."""
    return entity_type.endswith("_id") and entity_type not in _PEOPLE | _PLUMBING


def _was_spoken(referent: Referent) -> bool:
    return not (isinstance(referent.source, Episode) and is_result(referent.source))


def _pointers(query: str, points_back: bool) -> Iterator[tuple[str, Callable[[str], bool], str]]:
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
    if points_back:
        yield "", is_thing, ""
