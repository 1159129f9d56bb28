"""Finds what might be an identifier by its shape, and gives it the spelling that is stored."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from afterlog.projections.extraction.languages import LANGUAGES, in_any_language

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


# Phone numbers. The library is slow to load and to run, so it sees only likely ones.


_REGIONS = tuple(
    (re.compile(language.identifiers.phone_shape), language.identifiers.phone_region)
    for language in LANGUAGES
)


def normalise_phone(written: str, language: str = "") -> str:
    """E.164 if the number is valid. Otherwise its digits, with no country guessed.

    In another language, a number that would be valid in the USA or China is seldom from there.
    """
    digits, plus = "".join(filter(str.isdigit, written)), "+" * written.startswith(("+", "(+"))
    if plus:
        return international(f"+{written.partition('+')[2]}") or plus + digits
    return (international(written) if language in ("", "en", "zh") else None) or digits


def international(written: str) -> str | None:
    """The number in E.164, if it is one that could be in service."""
    if written.startswith("+"):
        return _parse(written, None)
    for shape, region in _REGIONS:
        if shape.fullmatch(written) and (number := _parse(written, region)):
            return number
    return None


def _parse(written: str, region: str | None) -> str | None:
    import phonenumbers

    try:
        number = phonenumbers.parse(written, region)
    except phonenumbers.NumberParseException:
        return None
    if not phonenumbers.is_valid_number(number):
        return None
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)


_SELF_DESCRIBING = re.compile(
    r"""(?P<order_id>(?:ord|order)[_-]?(?:[a-z]{1,4}-)?(?=[a-z]{0,3}\d)[\w-]{3,}|\d{3}-\d{7}-\d{7})
      | (?P<ticket_id>(?:tkt|tck|ticket|case|inc)[_-]?\d[\w-]{2,})
      | (?P<tracking_id>1z[a-z0-9]{16} | (?:sf|yt|jt|jd[a-z]{0,2}|tba)\d{11,15}
                      | [a-z]{2}\d{9}[a-z]{2} | 9[2-5]\d{20} | trk[_-]?\d[\w-]{3,})
    """,
    re.VERBOSE,
)
_POSTCODE = re.compile(r"\d{5,6}|\d{5}-\d{4}")
_GLUED_NAME = re.compile(r"(?:order|ticket|case|no|id)(?=\d+\Z)")


def described_type(candidate: Candidate) -> str | None:
    """The type that the value declares by its own prefix or layout."""
    match = _SELF_DESCRIBING.fullmatch(candidate.text.replace(" ", ""))
    return match.lastgroup if match else None


def fits(candidate: Candidate, kind: str) -> bool:
    if "email" in (kind, candidate.shape):
        return kind == candidate.shape
    if kind == "phone":
        return not candidate.has_letters and 7 <= candidate.digit_count <= 15
    if kind == "postcode":
        return _POSTCODE.fullmatch(candidate.text) is not None
    if kind == "username":
        return candidate.has_letters
    if kind in IDS:
        return not candidate.text.startswith(("+", "("))
    return True


def is_distinctive(candidate: Candidate) -> bool:
    """Whether it is too long or too odd to be a count, a year or a product such as PS5."""
    if candidate.shape == "email":
        return True
    if not candidate.has_letters:
        return candidate.digit_count >= 5
    return candidate.digit_count >= (2 if "-" in candidate.text else 3) or len(candidate.text) >= 9


def normalise(candidate: Candidate, kind: str, language: str) -> str:
    if kind == "email":
        return candidate.text
    if kind == "phone":
        return normalise_phone(candidate.text, language)
    text = candidate.text.replace(" ", "")
    name = _GLUED_NAME.match(text)
    return (text[name.end() :] if name else text).upper()
