"""Tells a query that goes on from the turns before it: "Does it come in blue?"."""

from afterlog.projections.text.terms import topic_terms
from afterlog.services.retrieval.references import chinese, english, only_chases
from afterlog.services.retrieval.references.topics import topic_weight

_OPENING = 60
_LITTLE = 3
"""Two words of English weigh less than this, and so does one of Chinese."""


def goes_on(query: str) -> bool:
    return only_chases(query) or _opens_with_pronoun(query)


def says_little_but_it(query: str) -> bool:
    """As "Can I cancel it?" and 那个能取消吗 do."""
    if len(query) > _OPENING:
        return False
    for language in (english, chinese):
        rest, pronouns = language.PRONOUN.subn(" ", language.EMPTY.sub(" ", query))
        if pronouns:
            return topic_weight(rest) < _LITTLE
    return False


def _opens_with_pronoun(query: str) -> bool:
    """Whether a pronoun comes before any topic, and so stands for something said earlier."""
    for language in (english, chinese):
        plain = language.EMPTY.sub(" ", query[:_OPENING])
        if match := language.PRONOUN.search(plain):
            return not topic_terms(plain[: match.start()])
    return False
