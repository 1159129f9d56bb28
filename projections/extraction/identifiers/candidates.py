"""Finds what might be an identifier, by shape alone."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from afterlog.projections.extraction.languages import in_any_language

IDS = ("order_id", "ticket_id", "tracking_id")
CONTACTS = ("email", "phone")


class Candidate(NamedTuple):
    shape: str
    """One of: email, dialled (laid out as only phone numbers are), grouped, code."""
    text: str
    start: int
    end: int

    @property
    def digit_count(self) -> int:
        return sum(map(str.isdigit, self.text))

    @property
    def has_letters(self) -> bool:
        return self.text.islower()


# Each alternative is bounded or starts only where a token does, which keeps the scan linear.
_CANDIDATE = re.compile(
    r"""(?<![a-z0-9])(?:
        https?://[!-~]++ | \[card[ ]ending[ ]\d{4}\]
      | (?P<email>(?<![_%+])[a-z0-9](?:[\w.%+-]|(?<=\b[od])'){0,63}+
                  @(?:[a-z0-9-]{1,63}+\.){1,6}[a-z]{2,24}+)
      | (?P<dialled>
            \+\d{1,3}[ .-]?(?:\(\d{1,4}\)[ .-]?)?\d{1,12}(?:[ .-]\d{2,8}){0,5}
          | (?:1[ .-])?(?:\(?\d{3}\)[ .-]?\d{3}[ .-]?|\d{3}[.-]\d{3}[.-])\d{4}
          | 1[3-9]\d[ -]\d{4}[ -]\d{4} | 0\d{2,3}-\d{3,4}[ -]?\d{4}
          | \(0\d{1,4}\)[ ]?\d{3,4}[ -]?\d{4}
        )(?![_-]?[a-z0-9])
      | (?P<grouped>
            (?:1[ ])?\d{3,4}(?:[ ]\d{3,4}){1,6}(?:[ ]\d\d(?![ ][a-z]))? | \d{3}[ ]\d{3}-\d{4}
          | 0\d{1,4}(?:[ .]\d{2,8}){1,4} | [6-9]\d{4}[ ]\d{5}
          | 1z[ ]\w{3}[ ]\w{3}(?:[ ]\d{1,4}){3,4}
        )(?![_-]?[a-z0-9])
      | (?P<code>(?=[a-z_-]{0,24}+\d)[a-z0-9]++(?:[_-][a-z0-9]++)*+)
    )""",
    re.ASCII | re.VERBOSE,
)
_UNIT = in_any_language(lambda language: language.grammar.unit)
_QUANTITY_AFTER = re.compile(rf"[ -]?{_UNIT}|%|[.,:/]\d{{1,3}}(?!\d)")
_QUANTITY_BEFORE = re.compile(r"(?:[$€£¥￥] ?|(?<!\d{4})\d[.:/])\Z")
_MEASURE = re.compile(
    rf"(?:19|20)\d\d-\d\d?-\d\d?(?:t\d\d)?|\d\d?-\d\d?-(?:19|20)\d\d|\d{{1,4}}-?(?:{_UNIT}|st"
    r"|nd|rd|th)"
)
_LONGEST = 40
_LONGEST_QUANTITY = 6


def find_candidates(folded: str) -> Iterator[Candidate]:
    for match in _CANDIDATE.finditer(folded):
        if match.lastgroup:
            candidate = Candidate(match.lastgroup, match[0], *match.span())
            if candidate.shape in ("email", "dialled") or _could_be_id(candidate, folded):
                yield candidate


def _could_be_id(candidate: Candidate, folded: str) -> bool:
    _, text, start, end = candidate
    if not 2 <= len(text) <= _LONGEST or _MEASURE.fullmatch(text):
        return False
    if _QUANTITY_BEFORE.search(folded, max(0, start - 2), start):
        return False
    could_be_quantity = not candidate.has_letters and (
        len(text) <= _LONGEST_QUANTITY or (text.count("-") == 1 and len(text) <= 9)
    )
    return not (could_be_quantity and _QUANTITY_AFTER.match(folded, end))
