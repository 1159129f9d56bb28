"""How each document by itself matches one query."""

from dataclasses import dataclass

import numpy as np

from afterlog.projections.extraction.times import QueryTime
from afterlog.projections.text.terms import identifiers, is_telling, query_terms, topic_words
from afterlog.services.retrieval.ranking.conversation import Column, Conversation
from afterlog.services.retrieval.ranking.keywords import KeywordIndex, Matches
from afterlog.services.retrieval.ranking.model import Floats, Mask, Query
from afterlog.services.retrieval.ranking.periods import Calendar, Period, asked_periods, asked_time
from afterlog.services.retrieval.ranking.vectors import VectorTable
from afterlog.services.retrieval.ranking.vocabulary import Vocabulary

_NAME_WEIGHT = 0.2
"""A speaker's name mostly occurs where somebody else greets them."""

_MOST_TERMS = 256
"""A longer query keeps its end, where a question usually stands, and its start."""

_UNSEEN_DOCUMENTS = 50
"""Assumed to hold none of the terms. Otherwise every term of a tiny history would look common."""


@dataclass(frozen=True)
class WordEvidence:
    """What needs no vector. Apart from the first two, arrays have an entry for each row."""

    matches: Matches
    term_shares: Floats
    """How much of the query each of its terms is, counting rare ones for more."""
    coverage: Floats
    """The sum of the shares of the terms that the document holds."""
    keywords: Floats
    identifiers: Floats
    """The share of the query's identifiers that the document holds."""
    named_speaker: Mask
    same_session: Mask
    echoes: Mask
    """The message that the query was taken from, and the facts read from it."""
    periods: list[Period]
    only_time: bool
    """Whether the query names a time and no topic."""
    whole_topic: Mask
    """Where a query names a time: the documents that hold all of its other words."""
    occasion: str | None
    beyond_english: Mask


@dataclass(frozen=True)
class Evidence(WordEvidence):
    cosines: Floats
    """Zero where there is no vector to compare."""
    has_vector: Mask
    understood: Mask
    """Those whose cosine says how relevant they are. To an English model, all Spanish is alike."""
    match: Floats
    """By keywords or by meaning, as a share of the best."""
    related: Mask
    nearness: Floats | None
    """To the time asked about, if any."""


def gather_words(
    query: Query, keywords: KeywordIndex, vocabulary: Vocabulary, conversation: Conversation
) -> WordEvidence:
    shape, rows = conversation.shape(), len(conversation)
    weights, forms = vocabulary.seek(query.text, _weighted_terms(query.text, conversation))
    matches = keywords.match(weights, forms)
    echoes = np.zeros(rows, np.bool_)
    if query.echo is not None:
        echoes = shape.origin == query.echo
        matches = matches.without(echoes)
    values = matches.term_values(rows + _UNSEEN_DOCUMENTS)
    shares = values / max(float(values.sum()), 1e-9)
    asked = asked_time(query, conversation.offset)
    periods = asked_periods(query, asked, shape.at)
    rest = _without_time(query.text, asked) if periods else ""
    topic = topic_words(rest, query.text)[:_MOST_TERMS] if rest else []
    return WordEvidence(
        matches=matches,
        term_shares=shares,
        coverage=matches.total(shares[matches.terms], rows),
        keywords=matches.bm25(shape.length.astype(np.float64)),
        identifiers=_share_held(identifiers(query.text), {}, keywords, rows),
        named_speaker=conversation.spoken_by(weights),
        same_session=conversation.in_session(query.session),
        echoes=echoes,
        periods=periods,
        only_time=bool(periods) and not is_telling(rest, query.text),
        whole_topic=np.isclose(_share_held(topic, forms, keywords, rows), 1) & ~echoes,
        occasion=asked.occasion if asked else None,
        beyond_english=vocabulary.beyond_english(query.text, rows),
    )


def gather(
    query: Query, words: WordEvidence, vectors: VectorTable, calendar: Calendar, at: Column
) -> Evidence:
    cosines = vectors.cosines(query.vector, len(at))
    has_vector = np.isfinite(cosines) & ~words.echoes
    cosines[~has_vector] = 0
    match = np.maximum(share_of_best(words.keywords), share_of_best(cosines) ** 2 * (cosines > 0))
    related = np.zeros(len(at), np.bool_)
    related[list(query.related)] = True
    return Evidence(
        **vars(words),
        cosines=cosines,
        has_vector=has_vector,
        understood=has_vector & ~words.beyond_english if query.english_model else has_vector,
        match=match,
        related=related,
        nearness=calendar.nearness(words.periods, at, match) if words.periods else None,
    )


def share_of_best(values: Floats) -> Floats:
    return values / max(float(values.max()), 1e-9)


def _weighted_terms(text: str, conversation: Conversation) -> dict[str, float]:
    found = list(query_terms(text).items())
    del found[_MOST_TERMS // 2 : -_MOST_TERMS // 2]
    return {term: x * (_NAME_WEIGHT if conversation.is_name(term) else 1) for term, x in found}


def _without_time(text: str, asked: QueryTime | None) -> str:
    for start, end in reversed(asked.spans if asked else ()):
        text = f"{text[:start]} {text[end:]}"
    return text


def _share_held(
    terms: list[str], forms: dict[str, list[str]], keywords: KeywordIndex, rows: int
) -> Floats:
    share = np.zeros(rows)
    for term in terms:
        share[keywords.match({term: 1}, forms).rows] += 1 / len(terms)
    return share
