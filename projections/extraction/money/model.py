"""What the parsers of numbers and money return, and the form of a language's table."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True, slots=True)
class Amount:
    span: tuple[int, int]
    amount: Decimal
    up_to: Decimal | None = None
    """The top of a range, whose bottom is `amount`."""


@dataclass(frozen=True, slots=True)
class Money:
    span: tuple[int, int]
    amount: Decimal
    currency: str | None
    """The ISO 4217 code, or None where several currencies share the sign or the name."""
    unit: str
    """What to show with the amount: the code, or else the shared sign, such as "$" or "¥"."""
    up_to: Decimal | None = None
    """The top of a range, whose bottom is `amount`."""


# The form of a language's table. Patterns match folded text, and capture nothing.


@dataclass(frozen=True, slots=True)
class Numerals:
    values: Mapping[str, float]
    scales: Mapping[str, int]
    """Multiply what stands before them."""
    clipped: bool
    """Whether a last digit counts in the next lower place: 两万五 is 25,000."""
    point: str
    number: str
    """A number that is spelled out, or has a scale."""
    link: str
    """Joins the two ends of a range."""
    changed: str
    """Shows, before two linked values, that they are an old and a new one."""
    idiom: str
    """A whole numeral that, with no currency, is more often a word than a number."""


@dataclass(frozen=True, slots=True)
class Currencies:
    """Each mapping leads to an ISO code, or to the sign that several currencies share."""

    before: Mapping[str, str]
    after: Mapping[str, str]
    fractions: Mapping[str, tuple[str, int]]
    """Small change, with its currency and how many make one."""
    change: str
    """Small change that follows a sum."""
    filler: str
    """May stand between a number and its currency."""
    doubtful: str
    """A whole sum that may be something else, such as a weight."""
    cue: str
    """Shows that a doubtful sum nearby is money."""
    mistaken: str
    """Matches from the start of what only looks like a sum."""


def any_of(words: Iterable[str]) -> str:
    """A group that matches the longest of these words."""
    escaped = (word.replace("$", r"\$").replace(".", r"\.") for word in words)
    return "(?:" + "|".join(sorted(escaped, key=lambda word: (-len(word), word))) + ")"
