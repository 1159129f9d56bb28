"""An embedder made from any function that turns short texts into vectors."""

from collections.abc import Callable, Sequence

import numpy as np

from afterlog.projections.embedding.calibration import Calibration, Matrix, calibrate
from afterlog.projections.embedding.passages import MAX_PASSAGES, MAX_QUERY_PASSAGES, text_passages
from afterlog.projections.embedding.port import Vectors, quantise, unit
from afterlog.projections.embedding.readable import readable_part

Encode = Callable[[Sequence[str]], Matrix]


class CalibratedEmbedder:
    """Calibrates on first use, so that it can be made while its endpoint is down."""

    def __init__(self, name: str, label: str, documents: Encode, queries: Encode) -> None:
        self.name = name
        self.label = label
        self.dimensions = 0
        self._documents = documents
        self._queries = queries
        self._calibration: Calibration | None = None

    def embed_all(self, texts: Sequence[str]) -> list[Vectors]:
        calibration = self._calibrated()
        cut = [_passages(text, MAX_PASSAGES, calibration) for text in texts]
        passages = [passage for some in cut for passage in some]
        if not passages:
            return [np.empty((0, len(calibration.centre)), np.int8) for _ in texts]
        vectors = quantise(unit(self._documents(passages)) - calibration.centre)
        return np.split(vectors, np.cumsum([len(some) for some in cut[:-1]], dtype=int))

    def embed_query(self, text: str) -> Matrix | None:
        calibration = self._calibrated()
        passages = _passages(text, MAX_QUERY_PASSAGES, calibration)
        if not passages:
            return None
        return unit((unit(self._queries(passages)) - calibration.centre).sum(axis=0))

    def _calibrated(self) -> Calibration:
        if self._calibration is None:
            self._calibration = calibrate(self._documents)
        return self._calibration


def _passages(text: str, most: int, calibration: Calibration) -> list[str]:
    return text_passages(readable_part(text, multilingual=calibration.multilingual), most)
