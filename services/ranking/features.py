"""The features of the linear model. scoring.py says what each one means."""

import numpy as np

from afterlog.api.times import DAY_US
from afterlog.services.ranking import cues
from afterlog.services.ranking.conversation import NO_ROW, NO_SESSION, Column, Shape, take
from afterlog.services.ranking.evidence import Evidence, VectorTable, WordEvidence, share_of_best
from afterlog.services.ranking.model import Features, Floats, Mask, Query, Rows

# A few imagined documents steady the statistics of a tiny history.
_UNRELATED_DOCUMENTS = 10
_UNRELATED_COSINE = _UNRELATED_DEVIATION = 0.1

STAND_INS = ("keywords_without_vector", "session_without_vector")

SEEDS = 3
"""So many of the best hits say what else is like them."""
_TEMPERATURE = 2
_LEAST_TRUST = 0.3
_BARE, _SHORT, _LONG, _LONGEST = 4, 20, 40, 300
_SHORTLY = 12
"""In rows."""
_RECENCY = 30 * DAY_US


def keyword_features(evidence: WordEvidence, shape: Shape) -> Features:
    """Those in `STAND_INS` are given as if no row had a vector."""
    own = evidence.keywords
    if not own.any():
        return {}
    relative = share_of_best(own)
    lengths = np.bincount(shape.session, shape.length).astype(np.float64)
    sessions = evidence.matches.grouped(shape.session).bm25(lengths)[shape.session] * ~shape.alone
    before, after = _terms_nearby(evidence, shape)
    return {
        "keywords": relative,
        "keywords_without_vector": relative,
        "coverage": evidence.coverage,
        "said_again": _said_again(evidence, shape),
        "opening": shape.opening * (1 - evidence.in_other_words),
        "identifier": evidence.identifiers,
        "question_keywords": take(own * shape.asks, shape.previous),
        "turns_before": before,
        "turns_after": after,
        "session_keywords": share_of_best(sessions) * (1 - evidence.in_other_words),
        "session_without_vector": np.where(shape.alone, own, sessions),
    }


def _said_again(evidence: WordEvidence, shape: Shape) -> Floats:
    """How much of the query a turn holds that its session had held shortly before.

    A topic is told once and then talked over. Where the evidence is spread over sessions, the talk
    in one of them would crowd out the telling in the others.
    """
    rows, terms = evidence.matches.rows, evidence.matches.terms  # By term, and then by row.
    sessions = shape.session[rows]
    again = (terms[1:] == terms[:-1]) & (rows[1:] - rows[:-1] <= _SHORTLY)
    again &= (sessions[1:] == sessions[:-1]) & (sessions[1:] != NO_SESSION)
    shares = evidence.term_shares[terms[1:]] * again
    return np.bincount(rows[1:], shares, len(shape.at)).astype(np.float64, copy=False)


def _terms_nearby(evidence: WordEvidence, shape: Shape) -> tuple[Floats, Floats]:
    """How much of the query a turn lacks and the two turns before it hold; then the two after."""
    matches, rows = evidence.matches, len(shape.at)
    # A cell for each term and row. The first of each term stands for `NO_ROW`.
    cells = matches.terms * (rows + 1) - NO_ROW
    held = np.zeros(len(matches.weights) * (rows + 1), np.bool_)
    held[cells + matches.rows] = True
    shares = evidence.term_shares[matches.terms]

    def lend(links: Column) -> Floats:
        near = links[matches.rows]
        gained = np.zeros(rows + 1)
        for borrowers in (near, np.where(near == NO_ROW, NO_ROW, links[near])):
            wanted = cells + borrowers
            gained += np.bincount(borrowers - NO_ROW, shares * ~held[wanted], rows + 1)
            held[wanted] = True
        return gained[1:]

    return lend(shape.next), lend(shape.previous)


def meaning_features(evidence: Evidence, shape: Shape) -> Features:
    if not evidence.has_vector.any():
        return {}
    own, answering, typical = (
        above_average(cosines, evidence.has_vector)
        for cosines in (evidence.cosines, evidence.like_an_answer, evidence.typical)
    )
    reworded = evidence.in_other_words
    return {
        "meaning": _in_deviations(own, evidence.has_vector),
        "meaning_reworded": _in_deviations(answering, evidence.has_vector) * reworded,
        "meaning_alone": own * shape.alone,
        "typical": typical,
        "aside": np.sqrt(evidence.asides) * reworded,
        "own_words": shape.is_user * (evidence.asides.max() * reworded),
        "stray_words": evidence.coverage * reworded,
        "asks_reworded": shape.asks * reworded,
        "question_meaning": take(own * shape.asks, shape.previous),
        "meaning_after": take(own, shape.next) * (1 - reworded),
        "thought_meaning": _with_its_thought(own, shape),
        "session_meaning": best_in_session(own, shape) * (1 - reworded),
    }


def _in_deviations(own: Floats, has_vector: Mask) -> Floats:
    squares = np.square(own).sum() + _UNRELATED_DEVIATION**2 * _UNRELATED_DOCUMENTS
    return own / float(np.sqrt(squares / (np.count_nonzero(has_vector) + _UNRELATED_DOCUMENTS)))


def _with_its_thought(own: Floats, shape: Shape) -> Floats:
    """What a turn gains if its thought is taken as one vector, the sum of unrelated parts."""
    totals, sizes = np.bincount(shape.thought, own), np.bincount(shape.thought)
    gains: Floats = np.maximum(totals[shape.thought] / np.sqrt(sizes[shape.thought]) - own, 0)
    return gains


def above_average(cosines: Floats, has_vector: Mask) -> Floats:
    """A row without a vector counts as average."""
    total = cosines.sum(where=has_vector) + _UNRELATED_COSINE * _UNRELATED_DOCUMENTS
    average = total / (np.count_nonzero(has_vector) + _UNRELATED_DOCUMENTS)
    return np.where(has_vector, cosines - average, 0)


def best_in_session(values: Floats, shape: Shape) -> Floats:
    """Zero for a document that is alone."""
    best = np.full(shape.session.max() + 1, -np.inf)
    np.maximum.at(best, shape.session, values)
    return np.where(shape.alone, 0, best[shape.session])


def word_features(query: Query, words: WordEvidence, shape: Shape) -> Features:
    """Those that do not wait for the query's vector."""
    age = np.maximum(query.now.timestamp() * 1e6 - shape.at, 0)
    return (
        keyword_features(words, shape)
        | _fit_to_question(query.text[: cues.HEAD].lower(), shape)
        | {
            "named_speaker": words.named_speaker,
            "same_session": words.same_session,
            "recency": _RECENCY / (_RECENCY + age),
        }
    )


def other_features(evidence: Evidence, stand_ins: Features, shape: Shape) -> Features:
    trust = trust_in_vectors(evidence)
    return (
        {name: values * (1 - trust * evidence.has_vector) for name, values in stand_ins.items()}
        | {name: values * trust for name, values in meaning_features(evidence, shape).items()}
        | _time_features(evidence, shape)
        | {"related": evidence.related}
    )


def trust_in_vectors(evidence: Evidence) -> float:
    """The multilingual encoder blurs names and dates, so it gives way to good keywords."""
    if evidence.scope is None or evidence.scope.english:
        return 1
    return min(_LEAST_TRUST + evidence.in_other_words, 1)


def has_signal(evidence: Evidence, shape: Shape) -> Mask:
    """Whether anything at all ties a row to the query."""
    matched = evidence.keywords > 0
    before = take(matched, shape.previous)
    near = before | take(before, shape.previous) | take(matched, shape.next)
    found: Mask = evidence.has_vector | matched | near | evidence.related
    if evidence.nearness is not None:
        found |= evidence.nearness == 1
    return found & ~evidence.echoes


def wording_features(shape: Shape) -> Features:
    """These are the same for every query."""
    standalone = shape.session == NO_SESSION
    # A reply to a question is often no more than the value asked for, and so is a fact.
    answers = take(shape.asks, shape.previous) > 0
    bare_value = standalone | (answers & (shape.length <= _BARE))
    size = np.log(np.minimum(shape.length, _LONGEST) + 1.0)
    return {
        "short": np.maximum(np.log(_SHORT) - size, 0) * ~(standalone | answers),
        "long": np.maximum(size - np.log(_LONG), 0),
        "asks": shape.asks,
        "tells_time": (shape.details & int(cues.Detail.TIME)) > 0,
        "tells_deed": shape.tells_deed,
        "first_hand": shape.first_person | bare_value,
        "from_user": shape.is_user | standalone,
        "importance": (shape.importance - 5) / 5,
    }


def _fit_to_question(text: str, shape: Shape) -> Features:
    found: Features = {}
    if asked := cues.details_asked(text):
        found["gives_detail"] = (shape.details & asked) > 0
    if role := cues.role_meant(text):
        users = shape.is_user | (shape.session == NO_SESSION)
        found["speaker_meant"] = users if role == "user" else 1 - users
    if cues.seeks_advice(text):
        found["preference"] = shape.standing
    return found


def _time_features(evidence: Evidence, shape: Shape) -> Features:
    found: Features = {}
    if evidence.nearness is not None:
        # A time mentioned in passing must not lift all that was said then over a good match.
        found["time_window"] = evidence.nearness * (1 + evidence.match) / 2
        if evidence.only_time:
            found["time_window"] += 2 * (evidence.nearness == 1)
    if evidence.occasion in ("first", "latest"):
        lateness = (shape.at - shape.at.min()) / max(int(np.ptp(shape.at)), 1)
        found["occasion"] = evidence.match * (
            lateness if evidence.occasion == "latest" else 1 - lateness
        )
    return found


def likeness_features(
    seeds: Rows, scores: Floats, vectors: VectorTable, evidence: Evidence, shape: Shape
) -> Features:
    """Pseudo-relevance feedback. `seeds` are the best rows so far, best first.

    "Which trips did I take?" finds one trip by its wording, and the others by their likeness to it.
    """
    if not len(seeds) or evidence.in_other_words == 1:
        return {}
    weights = np.exp((scores[seeds] - scores[seeds[0]]) / _TEMPERATURE)
    cosines = vectors.cosines(vectors.blend(seeds, weights), len(scores))
    has_vector = np.isfinite(cosines)
    alike = above_average(cosines, has_vector)
    # A seed resembles itself, which says nothing. It counts as much as the likest other row.
    alike[seeds] = 0
    alike[seeds] = alike.max()
    # Where no word confirms them, the best hits are too often wrong to speak for others.
    alike *= trust_in_vectors(evidence) * (1 - evidence.in_other_words)
    return {"like_best_hits": alike, "session_like_best_hits": best_in_session(alike, shape)}
