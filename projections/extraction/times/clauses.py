"""What the words around a phrase say about it."""

from typing import cast

from afterlog.projections.extraction.times.language import Language
from afterlog.projections.extraction.times.model import Bound, Lean
from afterlog.projections.extraction.times.phrases import Phrase
from afterlog.projections.extraction.times.scanning import compiled, named, preceding

_REACH = 100


def lean_of(folded: str, start: int, end: int, language: Language) -> Lean | None:
    """The tense of the last cue before the phrase in its clause, or else of the first after."""
    clauses = compiled(language.clause_end).split
    before = clauses(folded[max(0, start - _REACH) : start])[-1]
    earlier = list(compiled(named(language.leans_before)).finditer(before))
    if earlier:
        return cast(Lean, earlier[-1].lastgroup)
    cue = compiled(named(language.leans_after)).search(clauses(folded[end : end + _REACH])[0])
    return cast(Lean, cue.lastgroup) if cue else None


def bound_of(folded: str, phrase: Phrase, language: Language) -> Bound | None:
    """In "tomorrow before noon" the bound stands inside the phrase."""
    if own := phrase.pieces[0].form.bound:
        return own
    match = compiled(named(language.bounds_after)).match(folded, phrase.end)
    for piece in phrase.pieces if phrase.is_time_of_day else phrase.pieces[:1]:
        match = match or preceding(named(language.bounds_before), folded, piece.start)
    return cast(Bound, match.lastgroup) if match else None
