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


@dataclass(frozen=True, slots=True)
class Language:
    forms: Sequence[Form]
    words: Sequence[str]
    marks: str
    """Every form holds one of the ASCII `words`, or a match of `marks`."""
    lead: int
    """The most characters from the start of a form to that word or mark."""
    edge: str
    """Holds wherever a form can start."""
    glue: str
    """May stand between the terms of one phrase."""
    link: str
    """Stands between the ends of a range."""
    pair: tuple[str, str]
    """The words before and between the ends of a range that has no link."""
    bounds_before: Mapping[Bound, str]
    bounds_after: Mapping[Bound, str]
    tenses: Mapping[Lean, str]
    """Show which way a clause looks."""
    habit: str
    """Ends right before a phrase that comes round, and makes it no single time: "every"."""
    not_a_time: str
    """Starts right after a phrase, and shows that it is none."""
    occasions: Mapping[Occasion, str]
    """How a question asks for an occasion. The first in the table wins."""
