"""How much a query says of its own, apart from asking how some matter stands."""

from afterlog.projections.text.terms import topic_terms
from afterlog.services.retrieval.references import chinese, english

_LONGEST_CHASER = 120


def topic_weight(text: str) -> float:
    """About one for each word of English that names a topic, and for each character of Chinese."""
    for language in (english, chinese):
        text = language.FRAMING.sub(" ", language.CHASING.sub(" ", text))
    return sum(topic_terms(text).values())


def only_chases(query: str) -> bool:
    """Whether it is of the kind of "Any update?", "Has it shipped?" and 怎么还没到."""
    if len(query) > _LONGEST_CHASER:
        return False
    for language in (english, chinese):
        if language.CHASING.search(query):
            return not topic_weight(language.PRONOUN.sub(" ", query))
    return False
