"""Learns how a model behaves from sentences that have nothing to do with each other.

Many models crowd their vectors into a narrow cone, where any two texts have a cosine of 0.7. The
ranker expects unrelated texts to be near 0, so the middle of the cone is taken off every vector.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from afterlog.projections.embedding.port import unit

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
