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

Encode = Callable[[Sequence[str]], Matrix]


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
        vectors = quantise(unit(self._documents(passages)) - calibration.centre)
        return np.split(vectors, np.cumsum([len(some) for some in cut[:-1]], dtype=int))

    def embed_query(self, text: str) -> Matrix | None:
        calibration = self._calibrated()
        readable = readable_part(text, multilingual=calibration.multilingual)
        passages = text_passages(readable, MAX_QUERY_PASSAGES)
        if not passages:
            return None
        return unit((unit(self._queries(passages)) - calibration.centre).sum(axis=0))

    def _calibrated(self) -> Calibration:
        if self._calibration is None:
            self._calibration = calibrate(self._documents)
        return self._calibration
