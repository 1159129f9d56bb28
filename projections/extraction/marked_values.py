"""Checks the words that the learned reader has marked, and writes each value in its usual form.

The model says what some words are. Whether they can be that is for rules to say: a phone number
has digits, and a name has none.
"""

import re
import unicodedata
from collections.abc import Callable
from datetime import datetime

from afterlog.projections.extraction import quantities
from afterlog.projections.extraction.identifiers import candidates
from afterlog.projections.extraction.labels import IDS
from afterlog.projections.text.spoken import number_words, spelled, spelled_code, spoken_email

_EDGES = " \t\r\n,.;:!?¡¿\"'“”„«»‘’*~、。，：；！？…-–—/「」『』"
_BRACKETS = {"(": ")", "（": "）", "[": "]", "<": ">"}
_PARTICLE = re.compile(r"(?<=[^\u3040-\u309f])[でのをはがに的]\Z")
"""The encoder's vocabulary joins these to some words."""
_CLAUSE_END = re.compile(
    r"[,.;:!?](?!\d)|[\n、。，；！？]|(?<=[\u3040-\u9fff]) (?=[\u3040-\u9fff])"
)
_CLAUSE_REACH = 40
_LONGEST = {"address": 200, "problem": 200, "email": 160, "phone": 120}
_MASKED = re.compile(r"\bmasked\b|card ending")


def trimmed(text: str, start: int, end: int, label: str) -> tuple[int, int]:
    """A span's edges are those of tokens, which may part a word or take in a full stop."""
    if label == "problem":
        start, end = _clause(text, start, end)
    while True:
        words = text[start:end]
        bare = words.strip(_EDGES)
        start += len(words) - len(words.lstrip(_EDGES))
        end = start + len(bare)
        for opening, closing in _BRACKETS.items():
            start += bare[:1] == opening and closing not in bare[:-1]
            end -= bare[-1:] == closing and opening not in bare[1:]
        if text[start:end] == bare:
            break
    end -= label != "name" and bool(_PARTICLE.search(bare))
    # A German compound names an allergen in part of a word, and a Han text has no spaces.
    if label not in ("allergy", "seat") and start < end:
        while start and _joined(text, start):
            start -= 1
        while _joined(text, end):
            end += 1
    return start, end


def _clause(text: str, start: int, end: int) -> tuple[int, int]:
    """Where a complaint begins and ends is never sure, so it is quoted with all of its clause."""
    first = max(0, start - _CLAUSE_REACH)
    before = [match.end() for match in _CLAUSE_END.finditer(text, first, start + 1)]
    after = _CLAUSE_END.search(text, end - 1, end + _CLAUSE_REACH)
    is_near_end = len(text) <= end + _CLAUSE_REACH
    opening = before[-1] if before else start if first else 0
    return min(opening, start), after.start() if after else len(text) if is_near_end else end


def _joined(text: str, place: int) -> bool:
    pair = text[place - 1 : place + 1]
    return len(pair) == 2 and pair.isalnum() and max(pair) < "\u2e80"


def value_of(label: str, words: str, at: datetime, language: str) -> str | None:
    """None if the words cannot be such a value."""
    if not 0 < len(words) <= _LONGEST.get(label, 60) or _MASKED.search(words):
        return None
    if label == "phone":
        return _phone(words, language)
    if label in ("birthday", "budget"):
        return _quantity(label, words, at, language)
    if label == "address":
        words = re.sub(r",?\s*\n\s*", ", ", words)
    return _CHECKS.get(label, _words)(" ".join(words.split()))


def _words(words: str) -> str | None:
    return words if any(map(str.isalpha, words)) and words.lower() != "n/a" else None


def _without_digits(words: str) -> str | None:
    is_short = len(words) < 2 and words < "\u2e80"
    return None if is_short or re.search(r"[\d@]", words) else _words(words)


def _address(words: str) -> str | None:
    """A house number that is read out is written in digits."""
    for number in reversed(number_words(words)):
        is_outermost = not number.start or number.end == len(words)
        said = words[number.start : number.end]
        # "Seven Sisters Road" has its capital, and after a comma a number may be said again.
        half = number.digits[: len(number.digits) // 2]
        digits = number.digits if "," not in said else half * (half * 2 == number.digits)
        if is_outermost and said.islower() and digits:
            rest = words[number.end :].removeprefix("," * ("," in said))
            words = words[: number.start] + digits + rest
    return _words(words) if len(words) > 6 and "@" not in words else None


def _age(words: str) -> str | None:
    if written := re.match(r"\d{1,3}\b|\d\d?(?=[岁歲歳])", words):
        return written[0]
    spoken, amount = number_words(words), quantities.amount_at(words, 0, len(words))
    age = amount[0] if amount else spoken[0].digits if spoken else ""
    return age if age.isdigit() and len(age) < 3 else None


def _id(words: str) -> str | None:
    code = unicodedata.normalize("NFKC", words).lstrip("#")
    if " " in code:
        code = spelled_code(code)
        if re.search("[a-z]{3}", code) and words != words.lower():
            return None  # The mark has taken in the next word.
    is_code = any(map(str.isdigit, code)) or (words.isupper() and len(code) in range(5, 9))
    return code.upper() if is_code and re.fullmatch(r"[\w./-]{3,40}", code, re.ASCII) else None


def _phone(words: str, language: str) -> str | None:
    written = unicodedata.normalize("NFKC", words)
    if re.search(r"[^\W\d]", written):
        written = spelled(re.sub(r"^(?:plus|más|mais) ", "+", written.replace("の", "-")))
    if re.search(r"[^\d ()+./ー-]", written) or not 7 <= sum(map(str.isdigit, written)) <= 15:
        return None
    return candidates.normalise_phone(written, language)


def _quantity(label: str, words: str, at: datetime, language: str) -> str | None:
    """As written, where the rules cannot read all of it."""
    found = (
        quantities.birthday_at(words, 0, len(words), at)
        if label == "birthday"
        else quantities.amount_at(quantities.with_thousands(words, language), 0, len(words))
    )
    if found and found[2] == len(words):
        return found[0]
    is_a_number = label == "birthday" and words.isdigit() and len(words) < 6
    has_a_number = any(map(str.isnumeric, words)) or number_words(words)
    return words if has_a_number and not is_a_number else None


def _postcode(words: str) -> str | None:
    written = words if any(map(str.isdigit, words)) else spelled_code(words)
    return _whole(r"(?=.*\d)[〒\w][\w -]{3,9}", written)


def _whole(pattern: str, words: str) -> str | None:
    return words if re.fullmatch(pattern, words) else None


_CHECKS: dict[str, Callable[[str], str | None]] = {
    **dict.fromkeys(IDS, _id),
    **dict.fromkeys(("name", "home", "language", "channel", "job"), _without_digits),
    "problem": lambda words: words if len(words.encode()) > 9 else None,
    "email": spoken_email,
    "address": _address,
    "postcode": _postcode,
    "username": lambda words: _whole(r"[\w.@-]{3,40}", words),
    "membership": lambda words: None if re.search(r"[_@]|-\d", words) else _words(words),
    "age": _age,
    "size": str,
    "seat": str,
}
