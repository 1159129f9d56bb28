"""Tells a query that goes on from the turns before it: "Does it come in blue?"."""

from afterlog.projections.text.terms import topic_terms
from afterlog.services.retrieval.references import chinese, english

_OPENING = 60


def opens_with_pronoun(query: str) -> bool:
    """Whether a pronoun comes before any topic, and so stands for something said earlier."""
    for language in (english, chinese):
        plain = language.EMPTY.sub(" ", query[:_OPENING])
        if match := language.PRONOUN.search(plain):
            return not topic_terms(plain[: match.start()])
    return False
