"""What the words around a phrase say about it."""

import re
from typing import cast

from afterlog.projections.extraction.times.language import Language
from afterlog.projections.extraction.times.model import Bound, Lean
from afterlog.projections.extraction.times.scanning import compiled, named, preceding

_REACH = 100
_SENTENCE_END = re.compile(r"[.!?](?: |$)|[!?;。\n]")


def lean_of(folded: str, start: int, end: int, language: Language) -> Lean | None:
    """The tense of the last cue before the phrase in its sentence, or else of the first after."""
    cues = compiled(named(language.tenses))
    before = _SENTENCE_END.split(folded[max(0, start - _REACH) : start])[-1]
    after = _SENTENCE_END.split(folded[end : end + _REACH], maxsplit=1)[0]
    earlier = list(cues.finditer(before))
    cue = earlier[-1] if earlier else cues.search(after)
    return cast(Lean, cue.lastgroup) if cue else None


def bound_of(folded: str, start: int, end: int, language: Language) -> Bound | None:
    match = compiled(named(language.bounds_after)).match(folded, end) or preceding(
        named(language.bounds_before), folded, start
    )
    return cast(Bound, match.lastgroup) if match else None
