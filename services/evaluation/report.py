"""What an evaluation found."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean

import numpy as np

from afterlog.services.api.base import Result
from afterlog.services.api.feedback import Feedback


class Marks(Result):
    """For one question. A share is None where there was no label to judge it by."""

    line: int
    id: str | None
    recall: float | None
    context_recall: float | None
    missed: list[str]
    """Evidence that the search did not find."""
    facts_kept: list[str]
    facts_lost: list[str]
    stale: list[str]
    """The ids of the items served, as are those under `junk`."""
    junk: list[str]
    unknown: list[str]
    """Evidence and facts that the history does not hold. They count towards nothing."""
    items: int
    tokens: int
    history_tokens: int
    search_ms: float
    context_ms: float


class Spread(Result):
    median: float
    p95: float

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread":
        median, p95 = np.percentile(values, [50, 95]).round(1).tolist()
        return cls(median=median, p95=p95)


class Report(Result):
    limit: int
    budget: int
    recall: float | None
    """The mean share of a question's evidence among the first `limit` messages found."""
    context_recall: float | None
    facts_kept: int
    facts_lost: int
    items: int
    stale: int
    junk: int
    tokens: Spread
    history_tokens: Spread
    search_ms: Spread
    context_ms: Spread
    outcomes: dict[str, int]
    """How many tasks ended how, by the feedback on the subjects asked about."""
    verdicts: dict[str, int]
    warnings: list[str]
    questions: list[Marks]


def summarise(
    marks: list[Marks], feedback: list[Feedback], warnings: list[str], limit: int, budget: int
) -> Report:
    # Later feedback on the same read corrects the earlier.
    outcomes = {one.receipt: one.outcome for one in feedback if one.outcome}
    return Report(
        limit=limit,
        budget=budget,
        recall=_mean(one.recall for one in marks),
        context_recall=_mean(one.context_recall for one in marks),
        facts_kept=sum(len(one.facts_kept) for one in marks),
        facts_lost=sum(len(one.facts_lost) for one in marks),
        items=sum(one.items for one in marks),
        stale=sum(len(one.stale) for one in marks),
        junk=sum(len(one.junk) for one in marks),
        tokens=Spread.of([one.tokens for one in marks]),
        history_tokens=Spread.of([one.history_tokens for one in marks]),
        search_ms=Spread.of([one.search_ms for one in marks]),
        context_ms=Spread.of([one.context_ms for one in marks]),
        outcomes=dict(Counter(outcomes.values())),
        verdicts=dict(Counter(one.verdict for one in feedback if one.verdict)),
        warnings=warnings,
        questions=marks,
    )


def _mean(shares: Iterable[float | None]) -> float | None:
    known = [share for share in shares if share is not None]
    return fmean(known) if known else None
