"""The features of the linear model. weights.py says what each one means."""

import numpy as np

from afterlog.services.retrieval.ranking import cues
from afterlog.services.retrieval.ranking.conversation import NO_SESSION, Shape, take
from afterlog.services.retrieval.ranking.evidence import Evidence, WordEvidence
from afterlog.services.retrieval.ranking.matching import keyword_features, meaning_features
from afterlog.services.retrieval.ranking.model import Features, Mask, Query
from afterlog.streams.times import DAY_US

_BARE, _SHORT, _LONG, _LONGEST = 4, 20, 40, 300
_RECENCY = 30 * DAY_US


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
    return (
        {name: values * ~evidence.has_vector for name, values in stand_ins.items()}
        | meaning_features(evidence, shape)
        | _time_features(evidence, shape)
        | {"related": evidence.related}
    )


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
