"""The ranking model: a document's score is the sum of each feature times its weight.

A point of score is a factor of e in the odds that the document is the one wanted.
"""

FITTED = {  # Printed by benchmarks/fit_ranker.py.
    "keywords": 2.52,  # BM25, as a share of the best in the history
    "keywords_without_vector": 1.09,  # BM25 stands in where there is no cosine
    "meaning": 6.09,  # cosine of the best passage, less the history's average
    "question_keywords": 0.77,  # BM25 of a question just before
    "question_meaning": 1.68,  # cosine of a question just before
    "turns_before": 0.18,  # the better BM25 of the two turns before
    "turn_after": 0.46,  # BM25 of the next turn
    "session_keywords": 2.07,  # BM25 of the whole session
    "session_meaning": 4.53,  # the best cosine in the session
    "named_speaker": 2.97,  # the query names who said it
    "short": -0.75,  # how far under 20 terms, on a log scale, unless it answers a question
    "long": -0.91,  # how far over 40 terms, on a log scale
    "asks": -0.23,  # it is itself a question
    "tells_time": 0.80,  # it says "yesterday", 上周 or the like
    "first_hand": 0.64,  # it is in the first person, is a bare answer, or is not a message
}

CHOSEN = {  # The public sets cannot teach these, or would teach their own quirks.
    "identifier": 12.0,  # it holds the code or address asked for, which outweighs the rest
    "time_window": 3.0,  # it dates from the time asked about; as telling as a named speaker
    "from_user": 1.0,  # a fit gives 4 or more, which would bury what an agent promised
    "importance": 0.5,  # from -0.8 for importance 1, to 1 for importance 10
    "same_session": 0.2,  # it is from the session that asks
    "recency": 0.05,  # 1 now, a half after 30 days; it only breaks near ties
}

WEIGHTS = FITTED | CHOSEN
