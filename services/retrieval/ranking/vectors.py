"""Exact cosine similarity over int8 vectors, any number of them for a document."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from afterlog.projections.embedding.port import Passages, other_dimensions
from afterlog.services.retrieval.ranking.model import Floats, Rows

NO_VECTOR = -np.inf

_BLOCK = 256
"""Vectors are widened to float32 this many at a time, which stays within the processor's cache."""


class VectorTable:
    """Passages in order of arrival, each with the row that owns it."""

    def __init__(self) -> None:
        self._vectors = np.empty((0, 0), np.int8)
        self._scales = np.empty(0, np.float64)
        self._owners = np.empty(0, np.intp)
        self._size = 0
        self._scaled = 0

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
        self._size = end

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

    def blend(self, rows: Rows, weights: Floats) -> NDArray[np.float32]:
        """A weighted sum of the directions of these rows."""
        total, owners = np.zeros(self._vectors.shape[1]), self._owners[: self._size]
        for row, weight in zip(rows.tolist(), weights.tolist(), strict=True):
            whole = self._vectors[(owners == row).nonzero()].sum(axis=0)
            total += whole * (weight / max(float(np.sqrt(whole @ whole)), 1))
        return total.astype(np.float32)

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
