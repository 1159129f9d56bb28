"""What a run finds."""

import operator
from dataclasses import dataclass, field

_HOLDS = {
    "at least": operator.ge,
    "at most": operator.le,
    "over": operator.gt,
    "under": operator.lt,
}


@dataclass(frozen=True)
class Row:
    measure: str
    unit: str
    ours: float
    baseline: str
    theirs: float
    bound: str | None = None
    """Such as "at least". With `target`, it says what the ratio should be."""
    target: float = 1

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs

    @property
    def met(self) -> bool | None:
        return _HOLDS[self.bound](self.ratio, self.target) if self.bound else None


@dataclass(frozen=True)
class Standing:
    """One system, beside the others."""

    name: str
    version: str
    recall: float
    p50_ms: float
    p95_ms: float
    chat_rate: float
    locomo_rate: float
    """Messages a second, with vectors."""


@dataclass(frozen=True)
class Section:
    """All of its figures are from one run."""

    title: str
    method: str
    rows: list[Row]
    standings: list[Standing] = field(default_factory=list)
    table: list[list[str]] = field(default_factory=list)
    """Figures that have no baseline, under a row of headings."""
