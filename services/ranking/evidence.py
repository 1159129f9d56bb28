"""How each document by itself matches one query."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from afterlog.api.times import DAY_US, from_micros, to_micros
from afterlog.projections.embedding.embedder import Passages, Scope, other_dimensions
from afterlog.projections.extraction.times import QueryTime, Window, query_time
from afterlog.projections.extraction.times.translated import times_in_any_language
from afterlog.projections.text.terms import identifiers, is_telling, query_terms, topic_words
from afterlog.services.ranking.conversation import Column, Conversation, Shape
from afterlog.services.ranking.cues import HEAD
from afterlog.services.ranking.keywords import KeywordIndex, Matches, Vocabulary
from afterlog.services.ranking.model import Document, Floats, Mask, Query, Rows

Period = tuple[int, int]
"""`start <= at < end`, in microseconds since the epoch."""

_FOR_EVER = 2**61
_JUST_OUTSIDE = 0.75
_FADING = 7 * DAY_US
"""People misremember by days, and tell of a thing a little before or after it happens."""

_MOST_PERIODS = 8
_BEST_MATCHES = 40
"""Reading dates is slow, so only this many documents are read for them."""

NO_VECTOR = -np.inf

_BLOCK = 256
"""Vectors are widened to float32 this many at a time, which stays within the processor's cache."""

_CONVINCING = 1.5
"""A BM25 score that a long query reaches with only some of its terms."""

_NAME_WEIGHT = 0.2
"""A speaker's name mostly occurs where somebody else greets them."""

_MOST_TERMS = 256
"""A longer query keeps its end, where a question usually stands, and its start."""

_ALL_TERMS = 1 - 0.5 / _MOST_TERMS
"""A sum of shares may fall short of 1 by rounding."""

_UNSEEN_DOCUMENTS = 50
"""Assumed to hold none of the terms. Otherwise every term of a tiny history would look common."""


def asked_time(query: Query) -> QueryTime | None:
    text, read = query.text[:HEAD], query.time_read
    return read.found if read and read.text == text else query_time(text, query.now)


def asked_periods(query: Query, asked: QueryTime | None, at: Column) -> list[Period]:
    """Less likely readings count only if nothing dates from the likely ones."""
    if query.window is not None:
        return [query.window]
    if asked is None:
        return []
    periods = _periods(asked.windows)
    if any(((start <= at) & (at < end)).any() for start, end in periods):
        return periods
    return periods + _periods(asked.alternatives)


def _periods(windows: Sequence[Window]) -> list[Period]:
    def micros(moment: datetime | None, default: int) -> int:
        return default if moment is None else to_micros(moment)

    return [(micros(a, -_FOR_EVER), micros(b, _FOR_EVER)) for a, b in windows[:_MOST_PERIODS]]


class Calendar:
    """The times that documents speak of, read when first needed."""

    def __init__(self) -> None:
        self._documents: list[Document] = []
        self._spoken_of: dict[int, list[Period]] = {}

    def extend(self, documents: Sequence[Document]) -> None:
        self._documents += documents

    def nearness(self, periods: list[Period], at: Column, match: Floats) -> Floats:
        """1 for what was said in a period or speaks of it, and less the further away."""
        gaps = np.min([np.maximum(start - at, at - end + 1) for start, end in periods], axis=0)
        near = np.where(gaps <= 0, 1, _JUST_OUTSIDE * np.exp(-np.maximum(gaps, 0) / _FADING))
        for row in np.argsort(-match, kind="stable")[:_BEST_MATCHES].tolist():
            if near[row] < 1 and match[row] > 0 and self._speaks_of(row, periods):
                near[row] = 1
        return near

    def _speaks_of(self, row: int, periods: list[Period]) -> bool:
        """A mention of a year is too vague to count as speaking of one day in it."""
        if row not in self._spoken_of:
            document = self._documents[row]
            said = from_micros(document.at, document.offset)
            mentions = times_in_any_language(document.text[:HEAD], said)
            self._spoken_of[row] = [(to_micros(one.start), to_micros(one.end)) for one in mentions]
        return any(
            first < end and start < last and last - first <= end - start + _FADING
            for first, last in self._spoken_of[row]
            for start, end in periods
        )


class VectorTable:
    """Passages in order of arrival, each with the row that owns it."""

    def __init__(self) -> None:
        self._vectors = np.empty((0, 0), np.int8)
        self._scales = np.empty(0, np.float64)
        self._owners = np.empty(0, np.intp)
        self._size = 0
        self._scaled = 0
        self._kept: dict[str, Floats] = {}

    @property
    def nbytes(self) -> int:
        return self._vectors.nbytes + self._scales.nbytes + self._owners.nbytes

    def add(self, rows: Sequence[int], passages: Passages) -> None:
        vectors, end = passages.vectors, self._size + len(passages.vectors)
        if not len(vectors):
            return
        self._require_dimensions(vectors.shape[1])
        if end > len(self._vectors):
            self._grow(end + self._size // 4 + 8, vectors.shape[1])
        self._vectors[self._size : end] = vectors
        self._owners[self._size : end] = np.repeat(rows, passages.counts)
        self._size, self._kept = end, {}

    def cosines(self, query: NDArray[np.float32] | None, rows: int) -> Floats:
        """For each row, the cosine of its best passage, or `NO_VECTOR`."""
        best = np.full(rows, NO_VECTOR)
        if query is None or not self._size or not query.any():
            return best
        self._require_dimensions(len(query))
        self._scale_new_vectors()
        # Sums of small whole numbers are exact in float32, so no order of adding changes a score.
        whole = np.rint(query * (127 / np.abs(query).max())).astype(np.float32)
        cosines = self._products(whole) * self._scales[: self._size] / np.linalg.norm(whole)
        np.maximum.at(best, self._owners[: self._size], cosines)
        return best

    def asides(self, scope: Scope, rows: int) -> Floats:
        """For each row, the chance that it says something of its speaker's life."""

        def chances() -> Floats:
            weights, constant = scope.asides[:-1], scope.asides[-1]
            odds = np.exp(self.cosines(weights, rows) * np.linalg.norm(weights) + constant)
            shares: Floats = odds / (1 + odds)
            return shares

        return self._until_it_grows("asides", rows, chances)

    def typical(self, rows: int) -> Floats:
        """Each row's cosine with the mean of all, or `NO_VECTOR`."""

        def cosines() -> Floats:
            total = self._vectors[: self._size].sum(axis=0, dtype=np.int64)
            return self.cosines(total.astype(np.float32), rows)

        return self._until_it_grows("typical", rows, cosines)

    def blend(self, rows: Rows, weights: Floats) -> NDArray[np.float32]:
        """A weighted sum of the directions of these rows."""
        total, owners = np.zeros(self._vectors.shape[1]), self._owners[: self._size]
        for row, weight in zip(rows.tolist(), weights.tolist(), strict=True):
            whole = self._vectors[(owners == row).nonzero()].sum(axis=0)
            total += whole * (weight / max(float(np.sqrt(whole @ whole)), 1))
        return total.astype(np.float32)

    def _until_it_grows(self, name: str, rows: int, make: Callable[[], Floats]) -> Floats:
        if name not in self._kept or len(self._kept[name]) != rows:
            self._kept[name] = make()
        return self._kept[name]

    def _require_dimensions(self, dimensions: int) -> None:
        if self._size and dimensions != self._vectors.shape[1]:
            raise other_dimensions()

    def _products(self, query: NDArray[np.float32]) -> NDArray[np.float32]:
        # vecdot takes one short dot product for each row. A matrix product may wake BLAS's threads.
        used = self._vectors[: self._size]
        blocks = (used[start : start + _BLOCK] for start in range(0, len(used), _BLOCK))
        return np.concatenate([np.vecdot(block.astype(np.float32), query) for block in blocks])

    def _scale_new_vectors(self) -> None:
        """Left until a query, since one call for many vectors is far cheaper than one for each."""
        new = self._vectors[self._scaled : self._size]
        if len(new):
            squares = np.einsum("ij,ij->i", new, new, dtype=np.int32)
            self._scales[self._scaled : self._size] = 1 / np.sqrt(np.maximum(squares, 1))
            self._scaled = self._size

    def _grow(self, capacity: int, dimensions: int) -> None:
        self._vectors = np.resize(self._vectors, (capacity, dimensions))
        self._scales = np.resize(self._scales, capacity)
        self._owners = np.resize(self._owners, capacity)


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

    @cached_property
    def in_other_words(self) -> float:
        """1 if no document holds any of the query's terms, and 0 if one matches them well."""
        best = max(self.coverage.max(), self.keywords.max() / _CONVINCING)
        return float(max(1 - best, 0)) ** 2


@dataclass(frozen=True)
class Evidence(WordEvidence):
    cosines: Floats
    """Zero where there is no vector to compare."""
    has_vector: Mask
    understood: Mask
    """Those whose cosine says how relevant they are. To an English model, all Spanish is alike."""
    scope: Scope | None
    typical: Floats
    """The cosine with the history's mean."""
    like_an_answer: Floats
    """The cosine with where the answer would lie, or else with the query."""
    asides: Floats
    """The chance that the query is personal, and that it is the user's word on their own life."""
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
    asked = asked_time(query)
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
        whole_topic=(_share_held(topic, forms, keywords, rows) > _ALL_TERMS) & ~echoes,
        occasion=asked.occasion if asked else None,
        beyond_english=vocabulary.beyond_english(query.text, rows),
    )


def gather(
    query: Query, words: WordEvidence, vectors: VectorTable, calendar: Calendar, shape: Shape
) -> Evidence:
    at = shape.at
    cosines = vectors.cosines(query.vector, len(at))
    has_vector = np.isfinite(cosines) & ~words.echoes
    cosines[~has_vector] = 0
    match = np.maximum(share_of_best(words.keywords), share_of_best(cosines) ** 2 * (cosines > 0))
    related = np.zeros(len(at), np.bool_)
    related[list(query.related)] = True
    asides, like_an_answer = np.zeros(len(at)), cosines
    scope = query.scope
    if scope and (words.named_speaker & (shape.is_user > 0)).any():
        # The model saw the query without the name, which is what makes it personal.
        scope = scope._replace(personal=scope.personal + scope.general, general=0.0)
    if scope:
        if words.in_other_words:  # Otherwise it counts for nothing.
            like_an_answer = vectors.cosines(scope.answer, len(at))
        own = has_vector & (shape.is_user > 0)
        asides = scope.personal * vectors.asides(scope, len(at)) * own
    return Evidence(
        **{field.name: getattr(words, field.name) for field in fields(words)},
        cosines=cosines,
        has_vector=has_vector,
        understood=has_vector & ~words.beyond_english if query.english_model else has_vector,
        scope=scope,
        typical=vectors.typical(len(at)) if has_vector.any() else cosines,
        like_an_answer=like_an_answer,
        asides=asides,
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
