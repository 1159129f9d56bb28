"""What one message asks for decides how a bare value in the next is read."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from afterlog.services.masking import cards, passwords
from afterlog.services.masking.cards import Called
from afterlog.services.masking.languages import (
    LANGUAGES,
    Language,
    any_of,
    fold,
    holds,
    search_before,
    word,
)
from afterlog.services.masking.passwords import DIGITS, LABEL, TOKEN, UNIT
from afterlog.services.masking.spans import MASK, Span
from afterlog.services.masking.words import is_ordinary, is_remark, looks_chosen, looks_secret

SECRET_GIVEN = "[given]"
"""Stands in for the question once it is answered. A correction or a card's details may follow."""
LONGEST_ANSWER = 300

# A question stands at the end of a message, and a long one must not cost more than a short one.
TAIL = 400
_LONGEST_WAITING = 120

_REQUEST = re.compile(word("request"))
_ASKED_AFTER = re.compile(rf"{any_of('request_after')}|[, ]{{0,2}}[:?]\s*\Z")
_SPOKEN_OF = re.compile(rf"(?<![a-z]){any_of('spoken_of')}[\w ]{{0,20}}\Z")
_SPOKEN_OF_AFTER = re.compile(any_of("spoken_of_after"))
_SENTENCE_END = re.compile(r"[.!?。]")
_OTHER_FIELD = re.compile(word("other_field"))
_waits = holds(any_of("waiting"))
_EXPIRY = re.compile(word("expiry"))
_NOT_A_CARDS = re.compile(r"passport|licen[cs]e|\bid\b|visa|voucher|warranty|contract|pass|product")

_LEAD_IN = re.compile(rf"\s*(?:{word('lead_in')}(?:[\s,.:、…]+|(?<![a-z]))){{0,5}}")
_CLOSING = re.compile(rf"(?:[\s,.、]*{any_of('closing')}){{0,2}}[.。!\s]*")
_BETWEEN_VALUES = re.compile(r" (?:and|und|y|et|e|/) |[,;]?\s")
_TOKENS = re.compile(rf"{TOKEN}+")
_RESTATED = re.compile(rf"(?:\w{{1,8}} )?{any_of('password')} {any_of('copula')} ")
_GOES_ON = re.compile(r"[.,]?[^\s.,!?)。、\u3000-\u9fff]")
# "It should be 7193" offers an answer, and "my budget is 7193" does not.
_OFFERED = re.compile(
    rf"(?:^|\n|(?<!\d)[,.、。]|[,.] |(?<![a-z])(?:or|and|but|oder|und|ou|et|[oye]) )\s?"
    rf"(?:{word('lead_in')}[\s,.:、]{{0,3}}){{0,4}}[\"“]?\Z"
)
_STATED = re.compile(rf"(?:{word('copula')}|:)\s?[\"“]?\Z")
_ONLY_DETAILS = re.compile(
    rf"(?:[\d\s/.,:|-]|{word('expiry')}|and|code|{MASK[1:-1]}|[\[\]]){{1,40}}"
)
_NAMED = re.compile(rf"(?:{word('other_field')}|{cards.CUE.pattern})(?:[ :#]|{word('copula')})*\Z")


@dataclass(frozen=True, slots=True)
class Asked:
    kinds: Collection[str] = ()
    """Kinds of label, "expiry", and "any" for a value that looks like a secret by itself."""
    others: int = 0
    """How many other things it asks for."""
    number: Called = Called.NOTHING
    languages: Collection[Language] = ()
    question: str = ""


_UNKNOWN = Asked({"any", "any pin"})
_AFTER_A_SECRET = Asked({"any", "any pin", "expiry", "cvv"})
_EVERYTHING = Asked({"password", "pin", "cvv", "key", "expiry"})
_WITH_A_USER_NAME = Asked({"password"}, others=1)


def open_question(texts: Iterable[str]) -> str:
    """Given the assistant's messages, latest first, the one that a reply would answer."""
    return next((text for text in texts if text and not _only_waits(text)), "")


def _only_waits(text: str) -> bool:
    """As "Take your time" and "That did not match" do."""
    if len(text) > _LONGEST_WAITING or not _waits(folded := fold(text)):
        return False
    return not any(names.search(folded) for names in (LABEL, _OTHER_FIELD, cards.CUE))


def read_question(question: str | None) -> Asked:
    """None is a question that could not be found out."""
    if not question:
        return _UNKNOWN if question is None else Asked()
    if question == SECRET_GIVEN:
        return _AFTER_A_SECRET
    folded = fold(question[-TAIL:])
    others, number = len(_OTHER_FIELD.findall(folded)), cards.called_in(folded)
    kinds = set()
    for label in LABEL.finditer(folded):
        kind = label.lastgroup or ""
        if _asks_for(folded, label):
            kinds |= {"any", "pin"} if kind == "vague" else {kind}
        elif not others and number is not Called.IDENTIFIER and kind in ("password", "pin"):
            kinds.add("any" if kind == "password" else "any pin")
    if any(_asks_for(folded, label) for label in _EXPIRY.finditer(folded)) and (
        number is Called.CARD or not _NOT_A_CARDS.search(folded)
    ):
        kinds.add("expiry")
    return Asked(kinds, others, number, passwords.languages_of(folded), folded)


def _asks_for(folded: str, label: re.Match[str]) -> bool:
    lead = _SENTENCE_END.split(folded[: label.start()])[-1]
    if _SPOKEN_OF.search(lead) or _SPOKEN_OF_AFTER.match(folded, label.end()):
        return False
    return bool(_REQUEST.search(lead) or _ASKED_AFTER.match(folded, label.end()))


def may_be_answer(text: str, folded: str) -> bool:
    """Whether any question at all could make a secret of it."""
    return any(any(find_answer(text, folded, each)) for each in (_EVERYTHING, _WITH_A_USER_NAME))


def find_answer(text: str, folded: str, asked: Asked) -> Iterator[Span]:
    if not asked.kinds or len(text) > LONGEST_ANSWER:
        return
    lead_in = _LEAD_IN.match(folded)
    start = lead_in.end() if lead_in else 0
    yield from _bare(text, folded, start, asked)
    if asked is not _AFTER_A_SECRET or _ONLY_DETAILS.fullmatch(folded, start):
        yield from _numbers(folded, start, asked)
    if {"password", "key"}.intersection(asked.kinds) and MASK not in text:
        yield from _among_words(text, folded, asked)


def _numbers(folded: str, start: int, asked: Asked) -> Iterator[Span]:
    """`start` is where the reply begins, after any "sure, it's"."""
    if not any(map(str.isdigit, folded)):
        return
    dates = cards.EXPIRY.finditer(folded) if "expiry" in asked.kinds else ()
    for number in (*dates, *DIGITS.finditer(folded)):
        first, end = number.span()
        is_bare = first == start and _CLOSING.fullmatch(folded, end) is not None
        fits = number.re is not DIGITS or _fits_digits(number[0], asked, is_bare)
        is_whole = not (_GOES_ON.match(folded, end) or UNIT.match(folded, end))
        # A CVV may follow the expiry date with nothing between.
        if (
            fits
            and is_whole
            and (_is_offered(folded, first) or folded[:first].endswith(f"{MASK} "))
        ):
            yield Span(first, end)


def _bare(text: str, folded: str, start: int, asked: Asked) -> Iterator[Span]:
    """The secret in a reply that holds little else."""
    if "password" in asked.kinds and not asked.others:
        words = passwords.words_at(text, folded, start, asked.languages, fewest=4)
        words = words or passwords.unspaced_at(text, start)
        if words and _CLOSING.fullmatch(folded, words.end):
            yield words
            return
        restated = _RESTATED.match(folded, start)
        start = restated.end() if restated else start
    quoted = passwords.QUOTED.match(text, start)
    if quoted and "password" in asked.kinds and _CLOSING.fullmatch(folded, quoted.end()):
        inside = Span(*quoted.span(quoted.lastindex or 0))
        if not all(map(is_ordinary, text[inside.start : inside.end].split())):
            yield inside
        return
    first, end = passwords.token_at(text, start + text.startswith(tuple('"“「'), start))
    if _CLOSING.fullmatch(folded, end + text.startswith(tuple('"”」'), end)):
        if first and not LABEL.fullmatch(fold(first)) and _fits(first, asked):
            yield Span(end - len(first), end)
    elif asked.others and (gap := _BETWEEN_VALUES.match(folded, end)):
        second, end = passwords.token_at(text, gap.end())
        is_pair = looks_secret(second) and not is_ordinary(first, LANGUAGES)
        if is_pair and _CLOSING.fullmatch(folded, end) and _fits(second, asked):
            yield Span(gap.end(), end)


def _among_words(text: str, folded: str, asked: Asked) -> Iterator[Span]:
    """In a longer reply, only what looks like a password and is offered as the answer."""
    found = []
    for match in _TOKENS.finditer(text):
        token, end = passwords.token_at(text, match.start())
        if looks_chosen(token) and _fits(token, asked) and _is_meant(folded, match.start()):
            found.append(Span(match.start(), end))
    # Where a user name was asked for too, it comes first.
    yield from found[-1:] if asked.others else found


def _is_offered(folded: str, start: int) -> bool:
    return search_before(_OFFERED, folded, start, 48) is not None


def _is_meant(folded: str, start: int) -> bool:
    """What looks like a password may also follow "is", unless it is said to be something else."""
    if search_before(_NAMED, folded, start, 48):
        return False
    return (
        not start or _is_offered(folded, start) or bool(search_before(_STATED, folded, start, 24))
    )


def _fits_digits(written: str, asked: Asked, is_bare: bool) -> bool:
    """The more other things were asked for, the less a value may resemble one of those."""
    count, kinds = sum(map(str.isdigit, written)), asked.kinds
    if "cvv" in kinds and count in (3, 4):
        return True
    label = LABEL.search(asked.question)
    if label and passwords.is_postcode(label[0], written, asked.question):
        return False
    if "pin" in kinds or "password" in kinds:
        return count in ((4, 6) if asked.others else range(4, 13 if is_bare else 9))
    return "any pin" in kinds and is_bare and count in (4, 6)


def _fits(value: str, asked: Asked) -> bool:
    kinds = asked.kinds
    if "key" in kinds and len(value) >= 12 and looks_secret(value):
        return True
    if "password" not in kinds:
        return "any" in kinds and looks_chosen(value)
    if value.isdigit():
        return not asked.others and len(value) >= 4
    if asked.others > 1:
        return looks_secret(value) and value not in (value.lower(), value.upper())
    is_word = not asked.others and len(value) >= 4 and "@" not in value
    return looks_secret(value) or (is_word and not is_remark(value, asked.languages))
