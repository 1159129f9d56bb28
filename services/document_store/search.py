"""Ranks documents by their search texts, with the ranker that messages get."""

from collections.abc import Sequence

import numpy as np

from afterlog.projections.embedding.vectorizer import Vectorizer
from afterlog.services.document_store.shelf import Shelf, Version
from afterlog.services.retrieval.ranking import Document, Query, SearchIndex
from afterlog.services.retrieval.reads import Reading

_MOST_TO_EMBED = 512
"""About a second's work. The next search goes on from there."""


class DocumentIndex:
    """Its vectors are made when a search first needs them, and are never stored."""

    def __init__(self) -> None:
        self._index = SearchIndex()
        self._versions: list[Version] = []
        self._rows: dict[str, int] = {}
        self._embedded: set[int] = set()

    @classmethod
    def of(cls, reading: Reading) -> "DocumentIndex":
        own = reading.view.memo.get("document index", cls, 0)
        new = Shelf.of(reading.view).searchable[len(own._versions) :]
        own._rows |= {v.parts[0].id: row for row, v in enumerate(new, len(own._versions))}
        own._versions += new
        if new:
            own._index.extend([_indexed(version) for version in new])
        return own

    async def embed(self, versions: Sequence[Version], vectorizer: Vectorizer) -> int:
        """Says how many of them are still without vectors."""
        missing = [row for row in self._rows_of(versions) if row not in self._embedded]
        embedder = await vectorizer.embedder()
        if embedder is None or not missing:
            return 0
        rows = missing[-_MOST_TO_EMBED:]
        texts = [self._versions[row].search_text or "" for row in rows]
        for row, vectors in zip(rows, await vectorizer.embed(embedder, texts, True), strict=True):
            self._index.set_vectors(row, vectors)
            self._embedded.add(row)
        return len(missing) - len(rows)

    def scores(self, query: Query, versions: Sequence[Version]) -> dict[Version, float]:
        """Of those that match at all, best first."""
        rows = self._rows_of(versions)
        allowed = np.zeros(len(self._versions), dtype=np.bool_)
        allowed[list(rows)] = True
        return {rows[hit.row]: hit.score for hit in self._index.rank(query, len(rows), allowed)}

    def _rows_of(self, versions: Sequence[Version]) -> dict[int, Version]:
        return {self._rows[v.parts[0].id]: v for v in versions if v.search_text}


def _indexed(version: Version) -> Document:
    note = version.parts[0]
    # As an event in a session of its own, it borrows no score from its neighbours.
    return Document("event", version.search_text or "", "event", None, note.id, note.at_us)
