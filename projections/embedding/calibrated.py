"""An embedder made from any function that turns short texts into vectors."""

from collections.abc import Callable, Sequence

import numpy as np

from afterlog.projections.embedding.calibration import Calibration, Matrix, calibrate
from afterlog.projections.embedding.passages import (
    MAX_PASSAGES,
    MAX_QUERY_PASSAGES,
    sentences,
    text_passages,
)
from afterlog.projections.embedding.port import Vectors, quantise, unit
from afterlog.projections.embedding.readable import readable_part
from afterlog.streams.errors import UnavailableError

Encode = Callable[[Sequence[str]], Matrix]
"""Gives a row of NaN for a text that the model refuses."""


class CalibratedEmbedder:
    """Calibrates on first use, so that it can be made while its endpoint is down."""

    def __init__(self, name: str, label: str, documents: Encode, queries: Encode) -> None:
        self.name = name
        self.label = label
        self._documents = documents
        self._queries = queries
        self._calibration: Calibration | None = None

    def embed_all(self, texts: Sequence[str]) -> list[Vectors]:
        calibration = self._calibrated()
        readable = [readable_part(text, multilingual=calibration.multilingual) for text in texts]
        cut = [text_passages(text, MAX_PASSAGES) + sentences(text) for text in readable]
        passages = [passage for some in cut for passage in some]
        if not passages:
            return [np.empty((0, len(calibration.centre)), np.int8) for _ in texts]
        vectors = unit(self._documents(passages)) - calibration.centre
        ends = np.cumsum([len(some) for some in cut[:-1]], dtype=int)
        return [quantise(_taken(own)) for own in np.split(vectors, ends)]

    def embed_query(self, text: str) -> Matrix | None:
        calibration = self._calibrated()
        readable = readable_part(text, multilingual=calibration.multilingual)
        passages = text_passages(readable, MAX_QUERY_PASSAGES)
        if not passages:
            return None
        vectors = _taken(unit(self._queries(passages)) - calibration.centre)
        return unit(vectors.sum(axis=0)) if len(vectors) else None

    def _calibrated(self) -> Calibration:
        if self._calibration is None:
            self._calibration = calibrate(self._all_of)
        return self._calibration

    def _all_of(self, texts: Sequence[str]) -> Matrix:
        vectors = _taken(self._documents(texts))
        if len(vectors) < len(texts):
            raise UnavailableError("The embedding model refuses the sentences that calibrate it.")
        return vectors


def _taken(vectors: Matrix) -> Matrix:
    return vectors[np.isfinite(vectors).all(axis=1)]
