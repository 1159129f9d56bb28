"""Makes the events that pass a verdict on a fact."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from afterlog.projections.facts.verdicts import named_value
from afterlog.projections.rows import Statement
from afterlog.streams.events import Actor
from afterlog.streams.events.facts import Covered, FactJudged, Verdict

_COVERED_PER_EVENT = 8  # A value may take 64 KiB, and a record 900.


def judge(
    statements: Iterable[Statement],
    verdict: Verdict,
    write_id: str,
    at: datetime,
    actor: Actor,
    expected_version: int | None = None,
) -> list[FactJudged]:
    """Append them together. Each is sealed under the session of the evidence that it repeats."""
    sessions: dict[str, list[Statement]] = defaultdict(list)
    for statement in statements:
        sessions[statement.session].append(statement)
    runs = [
        said[start : start + _COVERED_PER_EVENT]
        for said in sessions.values()
        for start in range(0, len(said), _COVERED_PER_EVENT)
    ]
    return [
        FactJudged(
            tenant=run[0].tenant,
            subject=run[0].subject,
            session=run[0].session or None,
            actor=actor,
            id=write_id,
            part=part,
            at=at,
            verdict=verdict,
            covers=[_covered(statement) for statement in run],
            expected_version=expected_version,
        )
        for part, run in enumerate(runs)
    ]


def _covered(statement: Statement) -> Covered:
    return Covered(
        evidence=statement.evidence_id,
        about=statement.about,
        attribute=statement.attribute,
        value=named_value(statement),
        kind=statement.kind,
        start=statement.span_start,
        end=statement.span_end,
    )
