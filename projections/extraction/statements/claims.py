"""Turns a subject and what is said of it into claims."""

from collections.abc import Iterator
from dataclasses import replace

from afterlog.projections.extraction import quantities
from afterlog.projections.extraction.clauses import Clause
from afterlog.projections.extraction.model import Claim
from afterlog.projections.extraction.passage import Passage
from afterlog.projections.extraction.patterns import word_set
from afterlog.projections.extraction.statements.predicates import Predication
from afterlog.projections.extraction.statements.subjects import Subject
from afterlog.projections.extraction.tables.statements import Predicates
from afterlog.projections.extraction.tables.syntax import Cue
from afterlog.projections.extraction.vocabulary import described

_SURE, _OF_A_NAME, _HEDGED = 0.9, 0.85, 0.6
_OF_THE_NAMED = word_set(
    "allergy condition diet avoids likes dislikes home employer job age birthday hobby"
)
"""What is believed of a bare name. "Norvik has a warehouse" is not about a person."""
_DATED = frozenset(("home", "employer", "job", "address", "school", "diet", "owns", "pet"))
"""Attributes for which a date in the clause is the day that they began."""


def claims_of(
    passage: Passage, clause: Clause, subject: Subject, said: Predication
) -> Iterator[Claim]:
    frame, cues = said.frame, said.cues
    denied = bool(cues & Cue.NOT)
    if cues & Cue.UNREAL or (denied and cues & Cue.ENDED):
        return
    attribute = (frame.denied if denied else "") or frame.attribute
    ends = bool(cues & Cue.ENDED) or (denied and not frame.denied)
    about = subject.about
    if attribute == "name" and subject.role:
        about, attribute = subject.owner, subject.role
    elif subject.named and attribute not in _OF_THE_NAMED:
        return
    if not about or not attribute or (ends and cues & Cue.HEDGED):
        return
    for value in said.values:
        claim = Claim(
            attribute,
            value.text,
            value.start,
            value.end,
            rule=f"statement.{attribute}",
            about=about,
            confidence=_confidence(subject, cues),
            ends=ends,
            correction=bool(cues & Cue.CORRECTION),
            valid_from=quantities.past_time(passage, clause) if attribute in _DATED else None,
        )
        claim = described(claim)
        yield claim
        for other in frame.also_ends if ends else ():
            yield described(replace(claim, attribute=other, rule=f"{other}.implied"))
        if attribute in ("diet", "avoids") and not cues & Cue.HEDGED:
            for diet in _diets_ended(claim, clause.language.predicates):
                ending = replace(claim, attribute="diet", value=diet, rule="diet.implied")
                yield described(replace(ending, ends=True))


def _diets_ended(claim: Claim, predicates: Predicates) -> list[str]:
    """A new diet ends those that it rules out, and eating meat again ends them all."""
    diets = predicates.diets
    own = next((spellings for spellings in diets if claim.value in spellings), ())
    if claim.attribute == "avoids":
        ended = diets if claim.ends and claim.value.lower() == predicates.meat else ()
    elif claim.ends:
        ended = (own,)
    else:
        ended = tuple(each for each in diets if own and claim.correction and each != own)
    return [diet for spellings in ended for diet in spellings if diet != claim.value]


def _confidence(subject: Subject, cues: int) -> float:
    if cues & Cue.HEDGED:
        return _HEDGED
    return _OF_A_NAME if subject.named else _SURE
