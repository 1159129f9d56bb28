"""One subject's documents, ready to be ranked."""

from collections.abc import Sequence
from typing import NamedTuple

from afterlog.projections.embedding.embedder import Passages, Vectors
from afterlog.projections.text.terms import Analyser
from afterlog.services.ranking.conversation import Conversation, Shape
from afterlog.services.ranking.evidence import (
    Calendar,
    Evidence,
    VectorTable,
    WordEvidence,
    gather,
    gather_words,
)
from afterlog.services.ranking.features import (
    SEEDS,
    STAND_INS,
    has_signal,
    likeness_features,
    other_features,
    word_features,
    wording_features,
)
from afterlog.services.ranking.keywords import KeywordIndex, Vocabulary
from afterlog.services.ranking.model import Document, Features, Mask, Query, Scored
from afterlog.services.ranking.relevance import relevance
from afterlog.services.ranking.scoring import Scores, best_rows


class Begun(NamedTuple):
    """The half of a ranking that needs only the query's words."""

    asked: object
    shape: Shape
    words: WordEvidence
    features: Features
    stand_ins: Features
    scores: Scores


class SearchIndex:
    """Results depend on what the index holds, never on how it was batched. Not thread-safe."""

    def __init__(self) -> None:
        self._keywords = KeywordIndex()
        self._vocabulary = Vocabulary(self._keywords)
        self._vectors = VectorTable()
        self._conversation = Conversation()
        self._calendar = Calendar()
        self._wording: Features = {}

    def __len__(self) -> int:
        return len(self._conversation)

    @property
    def nbytes(self) -> int:
        """An estimate of the memory held, in constant time."""
        parts = self._keywords, self._vocabulary, self._vectors, self._conversation
        return sum(part.nbytes for part in parts)

    def extend(self, documents: Sequence[Document]) -> None:
        """Appends documents in log order. A document's row is its position."""
        analyser = Analyser()
        terms = [analyser.terms(document.text) for document in documents]
        for row, (document, its_terms) in enumerate(zip(documents, terms, strict=True), len(self)):
            self._keywords.add(row, self._vocabulary.add(row, document.text, its_terms, analyser))
        self._conversation.extend(documents, terms)
        self._calendar.extend(documents)
        self._wording = {}

    def set_vectors(self, row: int, vectors: Vectors) -> None:
        """Once for a row."""
        self.add_vectors([row], Passages(vectors, [len(vectors)]))

    def add_vectors(self, rows: Sequence[int], passages: Passages) -> None:
        """The same, for many rows at once."""
        if rows and not 0 <= min(rows) <= max(rows) < len(self):
            raise IndexError(f"a row is not in an index of {len(self)} documents")
        self._vectors.add(rows, passages)

    def begin(self, query: Query) -> Begun:
        """Ranks as far as it can while the query is still being embedded."""
        shape = self._conversation.shape()
        words = gather_words(query, self._keywords, self._vocabulary, self._conversation)
        self._wording = self._wording or wording_features(shape)
        known = word_features(query, words, shape) | self._wording
        stand_ins = {name: known.pop(name) for name in STAND_INS if name in known}
        scores = Scores(shape)
        scores.weigh(known)
        return Begun(_asked(query), shape, words, known, stand_ins, scores)

    def rank(
        self,
        query: Query,
        limit: int,
        allowed: Mask | None = None,
        explain: bool = True,
        begun: Begun | None = None,
    ) -> list[Scored]:
        """The best documents first. Only those with no signal at all are never returned.

        `allowed` has an entry for each row. A row that is not allowed still counts in the term
        statistics and as a neighbour, so what must have no effect has to stay out of the index.
        `begun` only saves time, and is passed over if it is of other words or other documents.
        """
        if not len(self) or limit <= 0:
            return []
        shape = self._conversation.shape()
        if not (begun and begun.shape is shape and begun.asked == _asked(query)):
            begun = self.begin(query)
        evidence = self._evidence(query, begun)
        found = has_signal(evidence, shape)
        if allowed is not None:
            found &= allowed
        scores, _ = self._score(begun, evidence, found)
        scores.adjust(query, evidence, found)
        rows = best_rows(scores.total, shape.at, found, limit)
        columns = (
            scores.total[rows].tolist(),
            relevance(evidence, shape, found, scores.total, rows).tolist(),
        )
        parts = scores.explain(rows) if explain else ({} for _ in range(len(rows)))
        return list(map(Scored, rows.tolist(), *columns, parts))

    def features(self, query: Query) -> Features:
        """The unweighted features of every row, for fitting the weights."""
        begun = self.begin(query)
        evidence = self._evidence(query, begun)
        return begun.features | self._score(begun, evidence, has_signal(evidence, begun.shape))[1]

    def evidence(self, query: Query) -> Evidence:
        return self._evidence(query, self.begin(query))

    def _evidence(self, query: Query, begun: Begun) -> Evidence:
        return gather(query, begun.words, self._vectors, self._calendar, begun.shape)

    def _score(self, begun: Begun, evidence: Evidence, found: Mask) -> tuple[Scores, Features]:
        shape, scores = begun.shape, begun.scores.copy()
        others = other_features(evidence, begun.stand_ins, shape)
        scores.weigh(others)
        seeds = best_rows(scores.total, shape.at, found & evidence.has_vector, SEEDS)
        alike = likeness_features(seeds, scores.total, self._vectors, evidence, shape)
        scores.weigh(alike)
        return scores, others | alike


def _asked(query: Query) -> object:
    """All that `SearchIndex.begin` reads of a query."""
    return query.text, query.now.isoformat(), query.session, query.window, query.echo
