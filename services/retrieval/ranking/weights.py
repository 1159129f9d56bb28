"""The ranking model: a document's score is the sum of each feature times its weight.

A point of score is a factor of e in the odds that the document is the one wanted.
"""

FITTED = {  # Printed by benchmarks/fit_ranker.py.
    "keywords": 0.33,  # BM25, as a share of the best in the history
    "keywords_without_vector": 1.94,  # the same, standing in where there is no cosine
    "coverage": 3.60,  # the share of the query's terms that it holds
    "meaning": 0.80,  # cosine of the best passage, in deviations above the history's average
    "meaning_alone": 7.00,  # cosine above average, where no session can speak for it
    "question_keywords": 0.96,  # BM25 of a question just before
    "question_meaning": 0.95,  # cosine of a question just before
    "turns_before": 3.35,  # the share of terms that it lacks and the two turns before hold
    "turns_after": 2.23,  # the same for the two turns after
    "session_keywords": 1.36,  # BM25 of the whole session, as a share of the best
    "session_without_vector": 1.65,  # BM25 of the whole session, where there is no cosine
    "session_meaning": 3.41,  # the best cosine in the session
    "like_best_hits": 1.92,  # cosine with the three best hits
    "session_like_best_hits": 3.74,  # the best of that in the session
    "named_speaker": 3.05,  # the query names who said it
    "time_window": 7.12,  # it dates from, or speaks of, the time asked about; less if only near
    "gives_detail": 1.71,  # it has a time, a number or a name, and the query asks for one
    "short": -0.21,  # how far under 20 terms, on a log scale, unless it answers a question
    "long": -1.10,  # how far over 40 terms, on a log scale
    "asks": -0.24,  # it is itself a question
    "tells_time": 0.36,  # it says "yesterday", 上周 or the like
    "tells_deed": 0.51,  # it says "I bought", 我买了 or the like
    "first_hand": 0.28,  # it is in the first person, is a bare answer, or is not a message
}

CHOSEN = {  # The public sets cannot teach these, or would teach their own quirks.
    "identifier": 16.0,  # it holds the code or address asked for, which outweighs the rest
    "related": 3.0,  # the relation graph reached it; as telling as a named speaker
    "speaker_meant": 1.5,  # the query says "I" and it is the user's, or "you said" and it is not
    "occasion": 1.5,  # the query asks for the first or the latest, and it is an early or late match
    "from_user": 1.0,  # a fit gives more, which would bury what an agent promised
    "preference": 1.0,  # the query seeks advice, and it states a preference or a constraint
    "importance": 0.5,  # from -0.8 for importance 1, to 1 for importance 10
    "same_session": 0.2,  # it is from the session that asks
    "recency": 0.05,  # 1 now, a half after 30 days; it only breaks near ties
}

WEIGHTS = FITTED | CHOSEN

RERANKER = 0.6
"""For each point of a cross-encoder's log odds."""

OWN = frozenset(
    {"keywords", "keywords_without_vector", "coverage", "identifier", "meaning", "meaning_alone"}
    | {"related", "time_window", "occasion", "preference", "importance"}
)
"""The features that a fact does not take from the message that it came from."""
