"""The form of a language's table. Patterns match folded text, so they are in lower case."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from afterlog.projections.extraction.times.model import Bound, Lean, Occasion
from afterlog.projections.extraction.times.terms.term import Term

NEVER = "(?!)"


@dataclass(frozen=True, slots=True)
class Form:
    """One wording. Where several match at the same place, the first in the table wins."""

    pattern: str
    meaning: Callable[..., Term | Sequence[Term]]
    """Takes the pattern's groups. Raises ValueError if they name no time."""
    after: str | None = None
    before: str | None = None
    """A form with `after` or `before` could be something else, as "may" can. It counts only if it
    comes after the one, or before the other, or is part of a longer phrase."""
    bound: Bound | None = None
    """Set if the wording holds its own bound, as "more than a week ago" does."""

    @property
    def doubtful(self) -> bool:
        return self.after is not None or self.before is not None


@dataclass(frozen=True, slots=True)
class Language:
    forms: Sequence[Form]
    words: Sequence[str]
    marks: str
    """Every form holds one of the ASCII `words`, or a match of `marks`."""
    idle: str
    """Matches at such a word or mark that is not worth a look, as in "have a nice day"."""
    lead: int
    """The most characters from the start of a form to such a word or mark."""
    sequel: str
    """Follows a form where the next may hold no such word or mark, as in "Friday at 5"."""
    edge: str
    """Holds wherever a form can start."""
    glue: str
    """May stand between the terms of one phrase."""
    link: str
    """Stands between the ends of a range."""
    pair: str
    pair_opening: str
    """A range with no link has `pair` between its ends, and this before them."""
    bounds_before: Mapping[Bound, str]
    bounds_after: Mapping[Bound, str]
    leans_before: Mapping[Lean, str]
    leans_after: Mapping[Lean, str]
    """Show which way a clause looks, from before a phrase or from after it."""
    clause_end: str
    """No cue reaches across this."""
    habit: str
    """Ends right before a phrase that comes round, and makes it no single time: "every"."""
    not_a_time: str
    """Starts right after a phrase, and shows that it is none."""
    occasions: Mapping[Occasion, str]
    """How a question asks for an occasion. The first in the table wins."""
