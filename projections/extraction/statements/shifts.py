"""Reads a change of home or of employer that leaves some of it unsaid: "I left Porto for Ghent"."""

from collections.abc import Iterator, Sequence

from afterlog.projections.extraction.clauses import Clause
from afterlog.projections.extraction.model import Claim
from afterlog.projections.extraction.passage import Passage
from afterlog.projections.extraction.patterns import Hit
from afterlog.projections.extraction.statements.subjects import USER
from afterlog.projections.extraction.statements.values import read_values
from afterlog.projections.extraction.tables.statements import Shift
from afterlog.projections.extraction.tables.syntax import Cue, Mood
from afterlog.projections.extraction.vocabulary import described

PLACES = ("home", "employer")
_FIRST_CLAUSES = 6
_RULE = "statement.shift"
_SURE, _DOUBTFUL = 0.8, 0.6


def places_in(claims: Sequence[Claim], earlier: Sequence[str]) -> list[str]:
    """Which of the two the user has spoken of in this conversation."""
    spoken = {claim.attribute for claim in claims if claim.about == USER and not claim.ends}
    return [place for place in PLACES if place in spoken or place in earlier]


def read_shifts(passage: Passage, spoken_of: Sequence[str]) -> Iterator[Claim]:
    """It counts only if the wording fits just one of the places spoken of."""
    for clause in passage.clauses[:_FIRST_CLAUSES]:
        if clause.mood is not Mood.STATED or clause.cues & (Cue.HEDGED | Cue.UNREAL):
            continue
        hit = clause.language.predicates.shifts.match(passage.folded, clause.start, clause.end)
        if hit:
            fitting = [p for p in hit.meaning.places if hit.meaning.plain or p in spoken_of]
            if len(fitting) == 1:
                yield from map(described, _claims(passage, clause, hit, fitting[0]))


def _claims(passage: Passage, clause: Clause, hit: Hit[Shift], place: str) -> list[Claim]:
    if not hit.group:
        return [Claim(place, "", hit.start, hit.end, _RULE, confidence=_SURE, ends=True)]
    sure = hit.meaning.sure
    return [
        Claim(place, *value, _RULE, confidence=_SURE if sure else _DOUBTFUL, correction=sure)
        for value in read_values("proper", passage, clause.language.values, *hit.group)
    ]
