"""One subject's documents, ready to be ranked."""

from collections.abc import Sequence

from afterlog.projections.embedding.port import Passages, Vectors
from afterlog.projections.text.terms import Analyser
from afterlog.services.retrieval.ranking.conversation import Conversation
from afterlog.services.retrieval.ranking.evidence import Evidence, gather
from afterlog.services.retrieval.ranking.features import features, has_signal, wording_features
from afterlog.services.retrieval.ranking.keywords import KeywordIndex
from afterlog.services.retrieval.ranking.likeness import SEEDS, likeness_features
from afterlog.services.retrieval.ranking.model import Document, Features, Mask, Query, Scored
from afterlog.services.retrieval.ranking.periods import Calendar
from afterlog.services.retrieval.ranking.relevance import relevance
from afterlog.services.retrieval.ranking.scoring import Scores, best_rows
from afterlog.services.retrieval.ranking.vectors import VectorTable


class SearchIndex:
    """Results depend on what the index holds, never on how it was batched. Not thread-safe."""

    def __init__(self) -> None:
        self._keywords = KeywordIndex()
        self._vectors = VectorTable()
        self._conversation = Conversation()
        self._calendar = Calendar()
        self._wording: Features = {}

    def __len__(self) -> int:
        return len(self._conversation)

    @property
    def nbytes(self) -> int:
        """An estimate of the memory held, in constant time."""
        return self._keywords.nbytes + self._vectors.nbytes + self._conversation.nbytes

    def extend(self, documents: Sequence[Document]) -> None:
        """Appends documents in log order. A document's row is its position."""
        analyser = Analyser()
        terms = [analyser.terms(document.text) for document in documents]
        for row, its_terms in enumerate(terms, len(self)):
            self._keywords.add(row, its_terms)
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

    def rank(
        self, query: Query, limit: int, allowed: Mask | None = None, explain: bool = True
    ) -> list[Scored]:
        """The best documents first. Only those with no signal at all are never returned.

        `allowed` has an entry for each row. A row that is not allowed still counts in the term
        statistics and as a neighbour, so what must have no effect has to stay out of the index.
        """
        if not len(self) or limit <= 0:
            return []
        evidence, shape = self.evidence(query), self._conversation.shape()
        found = has_signal(evidence, shape)
        if allowed is not None:
            found &= allowed
        scores, _ = self._score(query, evidence, found)
        scores.adjust(query, evidence, found)
        rows = best_rows(scores.total, shape.at, found, limit)
        columns = (scores.total[rows].tolist(), relevance(evidence, shape, found, rows).tolist())
        parts = scores.explain(rows) if explain else ({} for _ in range(len(rows)))
        return list(map(Scored, rows.tolist(), *columns, parts))

    def features(self, query: Query) -> Features:
        """The unweighted features of every row, for fitting the weights."""
        evidence = self.evidence(query)
        return self._score(query, evidence, has_signal(evidence, self._conversation.shape()))[1]

    def evidence(self, query: Query) -> Evidence:
        return gather(query, self._keywords, self._vectors, self._conversation, self._calendar)

    def _score(self, query: Query, evidence: Evidence, found: Mask) -> tuple[Scores, Features]:
        shape = self._conversation.shape()
        self._wording = self._wording or wording_features(shape)
        known = features(query, evidence, shape) | self._wording
        scores = Scores(shape)
        scores.weigh(known)
        seeds = best_rows(scores.total, shape.at, found & evidence.has_vector, SEEDS)
        alike = likeness_features(seeds, scores.total, self._vectors, shape) if len(seeds) else {}
        scores.weigh(alike)
        return scores, known | alike
