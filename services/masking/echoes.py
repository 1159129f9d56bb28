"""Guesses at a repeat of a secret that is no longer known, since its fingerprint is gone."""

import re
from collections.abc import Collection, Iterator

from afterlog.services.masking import cards
from afterlog.services.masking.languages import fold, search_before, word
from afterlog.services.masking.passwords import LABEL, UNIT
from afterlog.services.masking.questions import read_question
from afterlog.services.masking.spans import MASK, MASKS, Span
from afterlog.services.masking.words import looks_chosen

KINDS = frozenset({"pin", "password"})

_DIGIT = re.compile(r"\d(?:\d{3}|[A-Za-z!#%&*@^+-])|[A-Za-z!%&*@^+-]\d")
_TOKEN = re.compile(
    r"(?<![\w!#$%&*@^+/=€£¥-])(?<!\w\.)(?<!\d[ ,:])[^\W_][\w!#$%&*@^+-]{3,39}+(?![/=]|[.,:]\w| \d)",
    re.ASCII,
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_CURRENCY = r"(?:[€£¥$元円]|(?:eur|usd|gbp|cny|rmb|jpy|yuan|yen)\b)"
_IS_A_SUM = re.compile(rf" ?{_CURRENCY}")
_STREET = re.compile(r" [A-Z][a-z]")
_OTHER_NAMES = (
    r"room|flat|suite|unit|floor|box|flight|model|item|product|account|total|price[sd]?|costs?"
    r"|amount|balance|budget|fee|error|version|extension|ending(?: in)?|zimmer|betrag|preis|kostet"
    r"|importe|precio|cuesta|montant|prix|coute|valor|preco|custa"
)
_CALLED = re.compile(
    rf"(?:{word('other_field')}|{cards.CUE.pattern}|(?<![a-z])(?:{_OTHER_NAMES})|{_CURRENCY}"
    rf"|金额|价格|房间|金額|価格)(?:[ :#\"']|{word('copula')}|of)*\Z"
)


def kinds_masked_in(text: str, role: str) -> frozenset[str]:
    """Those that a logged turn held, for all that it shows. A bare answer may have been either."""
    if MASK not in text:
        return frozenset()
    if labels := {label.lastgroup for label in LABEL.finditer(fold(text))} - {"vague"}:
        return KINDS & labels
    return KINDS if role == "user" and MASKS[1] not in text else frozenset()


def has_candidate(text: str) -> bool:
    """A quick test, which most messages fail."""
    return bool(_DIGIT.search(text))


def find_echoes(text: str, kinds: Collection[str], question: str | None = "") -> Iterator[Span]:
    """What has the form of such a secret, and is no sum, date or quantity, nor called an id."""
    if not has_candidate(text):
        return
    folded = fold(text)
    for found in _TOKEN.finditer(folded):
        token = text[found.start() : found.end()].rstrip("!")
        start, end = found.start(), found.start() + len(token)
        if token.isdigit():
            is_year = _YEAR.fullmatch(token) and token != text.strip(" .!")
            fits = (4 if "pin" in kinds else 6) <= len(token) <= 8 and not (
                is_year
                or UNIT.match(folded, end)
                or _IS_A_SUM.match(folded, end)
                or _STREET.match(text, end)
            )
        else:
            end, fits = found.end(), "password" in kinds and looks_chosen(token)
        if fits and not search_before(_CALLED, folded, start, 48) and not _asks_for_an_id(question):
            yield Span(start, end)


def _asks_for_an_id(question: str | None) -> bool:
    asked = read_question(question)
    return bool(asked.others) or asked.number is cards.Called.IDENTIFIER
