"""One subject's documents, ready to be ranked."""

from collections.abc import Sequence

import numpy as np

from afterlog.projections.embedding.port import Vectors
from afterlog.projections.text.terms import Analyser
from afterlog.services.retrieval.ranking.conversation import Conversation
from afterlog.services.retrieval.ranking.evidence import Evidence, gather
from afterlog.services.retrieval.ranking.features import Features, features, has_signal
from afterlog.services.retrieval.ranking.keywords import KeywordIndex
from afterlog.services.retrieval.ranking.model import Document, Floats, Mask, Query, Rows, Scored
from afterlog.services.retrieval.ranking.relevance import relevance
from afterlog.services.retrieval.ranking.scoring import best_rows, score_parts, total
from afterlog.services.retrieval.ranking.vectors import VectorTable


class SearchIndex:
    """Results depend on what the index holds, never on how it was batched. Not thread-safe."""

    def __init__(self) -> None:
        self._keywords = KeywordIndex()
        self._vectors = VectorTable()
        self._conversation = Conversation()

    def __len__(self) -> int:
        return len(self._conversation)

    @property
    def nbytes(self) -> int:
        """An estimate of the memory held, in constant time."""
        return self._keywords.nbytes + self._vectors.nbytes + self._conversation.nbytes

    def extend(self, documents: Sequence[Document]) -> None:
        """Appends documents in log order. A document's row is its position."""
        analyser = Analyser()
        for row, document in enumerate(documents, len(self)):
            terms = analyser.terms(document.text)
            self._keywords.add(row, terms)
            self._conversation.add(document, terms)

    def set_vectors(self, row: int, vectors: Vectors) -> None:
        """Gives a row its vectors, in place of any that it had."""
        if not 0 <= row < len(self):
            raise IndexError(f"row {row} is not in an index of {len(self)} documents")
        self._vectors.set(row, vectors)

    def rank(self, query: Query, limit: int, allowed: Mask | None = None) -> list[Scored]:
        """The best documents first. Only those with no signal at all are never returned.

        `allowed` has an entry for each row. A row that is not allowed still counts in the term
        statistics and as a neighbour, so what must have no effect has to stay out of the index.
        """
        if not len(self) or limit <= 0:
            return []
        evidence, shape = self._evidence(query), self._conversation.shape()
        found = has_signal(evidence, shape)
        if allowed is not None:
            found &= allowed
        parts = score_parts(features(query, evidence, shape), evidence, found)
        scores = total(parts)
        rows = best_rows(scores, shape.at, found, limit)
        columns = (scores[rows].tolist(), relevance(evidence, shape, rows).tolist())
        return list(map(Scored, rows.tolist(), *columns, _explanations(parts, rows)))

    def features(self, query: Query) -> Features:
        """The unweighted features of every row, for fitting the weights."""
        return features(query, self._evidence(query), self._conversation.shape())

    def _evidence(self, query: Query) -> Evidence:
        return gather(query, self._keywords, self._vectors, self._conversation)


def _explanations(parts: dict[str, Floats], rows: Rows) -> list[dict[str, float]]:
    table = np.array([part[rows] for part in parts.values()]).T.tolist()
    return [{name: x for name, x in zip(parts, line, strict=True) if x} for line in table]
