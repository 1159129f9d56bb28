"""One subject's documents, ready to be ranked."""

from collections.abc import Sequence

import numpy as np

from afterlog.projections.embedding.port import Vectors
from afterlog.projections.text.terms import Analyser, query_terms
from afterlog.services.retrieval.ranking.conversation import Conversation
from afterlog.services.retrieval.ranking.keywords import KeywordIndex
from afterlog.services.retrieval.ranking.model import Document, Mask, Query, Scored
from afterlog.services.retrieval.ranking.relevance import relevance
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
            self._conversation.add(document, len(terms))

    def set_vectors(self, row: int, vectors: Vectors) -> None:
        """Gives a row its vectors, in place of any that it had."""
        if not 0 <= row < len(self):
            raise IndexError(f"row {row} is not in an index of {len(self)} documents")
        self._vectors.set(row, vectors)

    def rank(self, query: Query, limit: int, allowed: Mask | None = None) -> list[Scored]:
        if not len(self) or limit <= 0:
            return []
        matches = self._keywords.match(query_terms(query.text))
        cosines = self._vectors.cosines(query.vector, len(self))
        keywords = matches.bm25(self._conversation.shape().length)
        scores = keywords / max(keywords.max(), 1e-9) + 2 * cosines.clip(0, 1)
        found = (keywords > 0) | np.isfinite(cosines)
        rows = np.flatnonzero(found if allowed is None else found & allowed)
        best = rows[np.lexsort((rows, scores[rows]))[::-1][:limit]].tolist()
        about = relevance(matches, cosines)
        return [
            Scored(row, float(scores[row]), float(about[row]), {"match": float(scores[row])})
            for row in best
        ]
