"""How each document by itself matches one query."""

from dataclasses import dataclass

import numpy as np

from afterlog.projections.text.terms import identifiers, query_terms
from afterlog.services.retrieval.ranking.conversation import Conversation
from afterlog.services.retrieval.ranking.keywords import KeywordIndex, Matches
from afterlog.services.retrieval.ranking.model import Floats, Mask, Query
from afterlog.services.retrieval.ranking.vectors import VectorTable

_NAME_WEIGHT = 0.2
"""A speaker's name mostly occurs where somebody else greets them."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """Apart from `matches`, arrays with an entry for each row."""

    matches: Matches
    keywords: Floats
    identifiers: Floats
    """The share of the query's identifiers that the document holds."""
    cosines: Floats
    """Zero where there is no vector to compare."""
    has_vector: Mask
    named_speaker: Mask
    same_session: Mask


def gather(
    query: Query, keywords: KeywordIndex, vectors: VectorTable, conversation: Conversation
) -> Evidence:
    rows = len(conversation)
    terms = {
        term: weight * (_NAME_WEIGHT if conversation.is_name(term) else 1)
        for term, weight in query_terms(query.text).items()
    }
    matches = keywords.match(terms)
    cosines = vectors.cosines(query.vector, rows)
    has_vector = np.isfinite(cosines)
    return Evidence(
        matches=matches,
        keywords=matches.bm25(conversation.shape().length.astype(np.float64)),
        identifiers=_share_held(identifiers(query.text), keywords, rows),
        cosines=np.where(has_vector, cosines, 0),
        has_vector=has_vector,
        named_speaker=conversation.spoken_by(terms),
        same_session=conversation.in_session(query.session),
    )


def _share_held(terms: list[str], keywords: KeywordIndex, rows: int) -> Floats:
    share = np.zeros(rows)
    for term in terms:
        share[keywords.rows(term)] += 1 / len(terms)
    return share
