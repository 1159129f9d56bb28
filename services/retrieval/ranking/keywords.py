"""BM25 over an inverted index that only ever grows at its end."""

from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from afterlog.services.retrieval.ranking.model import Floats, Mask, Rows

_SATURATION = 0.9
_LENGTH_NORMALISATION = 0.6

_MAX_COUNT = 63
_ROW_BITS = 32
_BYTES_AN_OCCURRENCE = 5
_BYTES_A_TERM = 190


@dataclass(frozen=True, slots=True)
class Matches:
    """Where a query's terms occur. The first three arrays have an entry for each posting."""

    rows: Rows
    terms: Rows
    counts: Floats
    weights: Floats
    """For each term of the query, found or not."""

    def grouped(self, group_of_row: Rows) -> "Matches":
        """The same matches, as if all the rows of a group were one document."""
        width = max(1, len(self.weights))
        totals = np.bincount(group_of_row[self.rows] * width + self.terms, self.counts)
        cells = np.flatnonzero(totals)
        groups, terms = np.divmod(cells, width)
        return Matches(groups, terms, totals[cells].astype(np.float64), self.weights)

    def without(self, rows: Mask) -> "Matches":
        kept = ~rows[self.rows]
        return Matches(self.rows[kept], self.terms[kept], self.counts[kept], self.weights)

    def frequencies(self) -> Rows:
        """How many documents hold each term."""
        return np.bincount(self.terms, minlength=len(self.weights))

    def term_values(self, documents: int) -> Floats:
        """Each term's weight times its inverse document frequency."""
        return self.weights * np.log((documents + 1) / (self.frequencies() + 0.5))

    def bm25(self, lengths: Floats) -> Floats:
        """BM25 over the norm of the query: about 1 for a full match of a one-word query.

        Terms that occur nowhere still count in the norm, so a weak best match stays weak.
        """
        values = self.term_values(len(lengths))
        values /= max(np.sqrt(np.square(values).sum()), 1e-9)
        relative = lengths[self.rows] * (len(lengths) / max(lengths.sum(), 1))
        damping = _SATURATION * (1 - _LENGTH_NORMALISATION + _LENGTH_NORMALISATION * relative)
        strength = self.counts * (_SATURATION + 1) / (self.counts + damping)
        return self.total(values[self.terms] * strength, len(lengths))

    def total(self, values: Floats, documents: int) -> Floats:
        """Sums a value of each posting by document."""
        return np.bincount(self.rows, values, documents).astype(np.float64, copy=False)


class KeywordIndex:
    """Keeps a row for each occurrence. Counting them is left to queries, which need few terms."""

    def __init__(self) -> None:
        self._occurrences: defaultdict[str, array[int]] = defaultdict(partial(array, "I"))
        self._size = 0

    @property
    def nbytes(self) -> int:
        return self._size * _BYTES_AN_OCCURRENCE + len(self._occurrences) * _BYTES_A_TERM

    def add(self, row: int, terms: Sequence[str]) -> None:
        occurrences = self._occurrences
        self._size += len(terms)
        for term in terms:
            occurrences[term].append(row)

    def count(self, term: str) -> int:
        return len(self._occurrences.get(term, ()))

    def match(self, weighted_terms: dict[str, float], forms: Mapping[str, list[str]]) -> Matches:
        """A term that has `forms` occurs wherever any of them does."""
        lists = [
            self._of_any(forms[term]) if term in forms else self._occurrences.get(term, b"")
            for term in weighted_terms
        ]
        rows = np.frombuffer(b"".join(lists), np.uint32)
        terms = np.arange(len(lists)).repeat(np.array([len(one) for one in lists], np.intp))
        # Repeats stand together. Each run of them is one posting.
        cells, is_edge = (terms << _ROW_BITS) + rows, np.ones(len(rows) + 1, np.bool_)
        np.not_equal(cells[1:], cells[:-1], out=is_edge[1:-1])
        (edges,) = is_edge.nonzero()
        starts = edges[:-1]
        return Matches(
            rows=rows[starts].astype(np.intp),
            terms=terms[starts],
            counts=np.minimum(edges[1:] - starts, _MAX_COUNT, dtype=np.float64),
            weights=np.array(list(weighted_terms.values()), np.float64),
        )

    def _of_any(self, terms: list[str]) -> "array[int]":
        return array("I", sorted(row for t in terms for row in self._occurrences.get(t, ())))
