"""Reads a change of taste that does not name the thing again: "I don't like them any more"."""

from collections.abc import Iterator

from afterlog.projections.extraction.model import Claim
from afterlog.projections.extraction.passage import Passage
from afterlog.projections.extraction.statements.subjects import USER
from afterlog.projections.extraction.tables.syntax import Mood
from afterlog.projections.extraction.vocabulary import described

_LONGEST = 40
_CONFIDENCE = 0.85


def only_taste(claims: list[Claim]) -> str:
    """What the user likes or dislikes, if the claims hold just that."""
    if len(claims) != 1 or claims[0].about != USER or not claims[0].opposes:
        return ""
    return claims[0].value if len(claims[0].value) <= _LONGEST else ""


def read_turnabouts(passage: Passage, taste: str, after: int) -> Iterator[Claim]:
    for clause in passage.clauses:
        if clause.mood is Mood.STATED and clause.start >= after:
            hit = clause.language.predicates.turnabouts.match(
                passage.folded, clause.start, clause.end
            )
            if hit:
                said = (hit.meaning, taste, hit.start, hit.end, "statement.turnabout")
                yield described(Claim(*said, confidence=_CONFIDENCE, correction=True))
