"""Makes an embedder of any function from texts to vectors, by learning how it behaves.

Many models crowd their vectors into a narrow cone, where any two texts have a cosine of 0.7. The
ranker expects unrelated texts to be near 0, so the middle of the cone is taken off every vector.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from afterlog.errors import UnavailableError
from afterlog.projections.embedding.embedder import (
    MAX_PASSAGES,
    MAX_QUERY_PASSAGES,
    Vectors,
    quantise,
    readable_part,
    sentences,
    text_passages,
    unit,
)

Matrix = NDArray[np.float32]

ENGLISH = (
    "The glacier retreated by forty metres.",
    "Could you pass the salt?",
    "Interest rates were left unchanged.",
    "She tuned the violin before the concert.",
    "The compiler reported a missing bracket.",
    "Our goalkeeper saved two penalties.",
    "Owls hunt mostly at night.",
    "The jury has reached a verdict.",
    "I painted the garden fence green.",
    "Why did the Roman Empire fall?",
    "The ferry leaves from the north pier.",
    "Vaccines train the immune system.",
)
CHINESE = (
    "冰川后退了四十米。",
    "能把盐递给我吗？",
    "利率维持不变。",
    "她在音乐会前给小提琴调音。",
    "编译器报告缺少括号。",
    "我们的守门员扑出了两个点球。",
    "猫头鹰多在夜间捕食。",
    "陪审团已经作出裁决。",
    "我把花园的栅栏漆成了绿色。",
    "罗马帝国为什么灭亡？",
    "渡轮从北码头出发。",
    "疫苗能训练免疫系统。",
)

_CROWDED = 0.8
"""A spread below this, or below this share of the spread of English, is crowding."""


@dataclass(frozen=True, slots=True)
class Calibration:
    centre: Matrix
    multilingual: bool
    """Whether the model tells Chinese sentences apart about as well as English ones."""


def calibrate(encode: Callable[[Sequence[str]], Matrix]) -> Calibration:
    both = unit(encode(ENGLISH + CHINESE))
    english, chinese = both[: len(ENGLISH)], both[len(ENGLISH) :]
    multilingual = _spread(chinese) >= _CROWDED * _spread(english)
    return Calibration((both if multilingual else english).mean(axis=0), multilingual)


def is_crowded(encode: Callable[[Sequence[str]], Matrix]) -> bool:
    return _spread(unit(encode(ENGLISH))) < _CROWDED


def _spread(vectors: Matrix) -> float:
    """One less the mean cosine of two different rows."""
    count = len(vectors)
    return 1 - float(np.square(vectors.sum(axis=0)).sum() - count) / (count * (count - 1))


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
