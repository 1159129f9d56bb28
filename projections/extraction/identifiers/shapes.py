"""Which values each type can have, and the one spelling that each is stored in."""

import re

from afterlog.projections.extraction.identifiers import phones
from afterlog.projections.extraction.identifiers.candidates import IDS, Candidate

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
        return phones.normalise(candidate.text, language)
    text = candidate.text.replace(" ", "")
    name = _GLUED_NAME.match(text)
    return (text[name.end() :] if name else text).upper()
