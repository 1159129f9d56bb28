"""Works a part of an address, such as "number 41, not 14", into the one that was just given.

A part must never take the place of the whole. Where it is unclear what the part changes, or whether
it is meant to, the result waits for confirmation.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from afterlog.projections.extraction.learned.claims import as_unsure
from afterlog.projections.extraction.learned.dialogue import ADDRESS, CODES, GIVEN
from afterlog.projections.extraction.learned.values import CONFIDENCE
from afterlog.projections.extraction.model import Claim, Dialogue, described
from afterlog.projections.extraction.passage import Passage
from afterlog.projections.extraction.patterns import fold, one_of
from afterlog.projections.extraction.table_forms import Mood

_HOUSE = one_of(
    "house_number house_no number no nr hausnummer hausnr nummer número numero numéro nº n°"
)
_UNITS = (
    "flat apartment apt unit suite wohnung whg apartamento apto ap depto appartement appt",
    "floor stock etage étage og piso planta andar",
    "door tür puerta porte porta",
    "building block gebäude bloque edificio bâtiment bât bloco",
)
"""The words of one row name the same thing."""
_SUFFIXES = ("号室 室", "号楼 栋 幢", "单元", "楼 层 階", "号 番地")
_NUMBER = r"(?<![0-9a-z])\d{1,4}[a-z]?(?![0-9a-z]|[.,:/-]\d)"
_NAMED = [
    *(re.compile(rf"\b{one_of(row)}\.? #?({_NUMBER}|[b-h]\b)") for row in _UNITS),
    *(re.compile(rf"({_NUMBER}) ?{one_of(row)}(?![楼室码])") for row in _SUFFIXES),
]
_HOUSE_NUMBER = re.compile(rf"\b{_HOUSE}\.? ?({_NUMBER})")
_LEADS = [
    "it's",
    "its",
    "is",
    "at",
    "meant",
    "be",
    "sorry",
    "oops",
    "die",
    "ist",
    "el",
    "es",
    "au",
    "le",
    "c'est",
    "o",
    "é",
]
_AFTER_A_LEAD = r"(?:^|(?<=[,.:!] )|(?<=是)|" + "|".join(rf"(?<=\b{w} )" for w in _LEADS) + ")"
_ALONE = re.compile(
    rf"{_AFTER_A_LEAD}(?:{_HOUSE}\.? ?)?({_NUMBER})(?! (?!not|nicht|statt|pas|não)\w)"
)
"""With no word beside it for what it counts, as there is in "size 12" and "2 lamps"."""
_HOUSE_ALONE = re.compile(rf"{_AFTER_A_LEAD}{_HOUSE}\.? ?({_NUMBER})(?! \w)")
_A_NUMBER = re.compile(rf"(?<!\d[.,:/-]){_NUMBER}")
_NOT = re.compile(
    r"(?:\b(?:not|nicht|statt|no|pas|não|instead of)(?: (?:el|la|le|au|o|die))? |不是)"
    rf"(?:{_HOUSE}\.? ?)?([^,.;!，。！]{{1,40}})|([^,.、。 ]{{1,20}})(?:ではなく|じゃなく)"
)
_NO_PLACE = re.compile(
    rf"\b(?:{'|'.join([_HOUSE, *map(one_of, _UNITS)])}|bis|links|rechts)\b"
    rf"|{'|'.join(map(one_of, _SUFFIXES))}|\b[^\W\d]{{1,2}}\b(?<![\u3040-\u9fff])|[\W\d]"
)
_HAN = "\u2e80"
_LONGEST_TURN, _LONGEST_STREET = 100, 3
"""In characters, and in words."""


def with_parts_worked_in(claims: list[Claim], passage: Passage, dialogue: Dialogue) -> list[Claim]:
    whole = dialogue.get(ADDRESS, [""])[0]
    own = [c for c in claims if (c.attribute, c.about, c.ends) == ("address", "user", False)]
    if not own:
        is_last = whole and dialogue.get(GIVEN, [""])[0] in ("address", "postcode")
        found = is_last and _unmarked(claims, passage, whole)
        return [*claims, found] if found else claims
    return [_worked_in(claim, passage, whole) if claim in own else claim for claim in claims]


def _is_a_part(claim: Claim, whole: str) -> bool:
    """It names no street, or puts an address right with no more than a street's name."""
    words = fold(claim.value)
    if len(_NO_PLACE.sub("", words)) < 2:
        return True
    is_short = len(words.split()) <= _LONGEST_STREET and len(words) < len(whole) / 2
    return claim.correction and is_short and not re.search(r"[\d,]", words)


def _unmarked(claims: Sequence[Claim], passage: Passage, whole: str) -> Claim | None:
    """The model passes over many parts, since by itself "flat 2" is no address."""
    text = passage.folded
    if len(text) > _LONGEST_TURN or "?" in text or any(c.attribute in CODES for c in claims):
        return None
    if any(mark.other >= 0.5 for mark in passage.marks):
        return None
    is_a_fix = any(mark.fix >= 0.5 for mark in passage.marks)
    found = [match for pattern in _NAMED for match in pattern.finditer(text)]
    denied = _denied(text, whole)
    if not found and (is_a_fix or denied):
        found = list((_ALONE if denied else _HOUSE_ALONE).finditer(text))
    found = [each for each in found if each[1] != denied]
    dated = passage.entities_in(("date", "money"), 0, len(text))
    if (
        not found
        or (dated and not is_a_fix)
        or passage.mood_at(found[0].start()) is not Mood.STATED
    ):
        return None
    start, end = min(each.start() for each in found), max(each.end() for each in found)
    said = "address", passage.text[start:end], start, end, "reader.address"
    part = described(Claim(*said, confidence=CONFIDENCE))
    mended = _mended(part.value, text, whole)
    return _claim(part if is_a_fix or denied else as_unsure(part), mended) if mended else None


def _worked_in(claim: Claim, passage: Passage, whole: str) -> Claim:
    if _is_a_part(claim, whole):
        mended = whole and _mended(claim.value, passage.folded, whole)
        return _claim(claim, mended) if mended else as_unsure(claim)
    # The street is given again without its town, perhaps with another number.
    street = _NUMBER.join(map(re.escape, _A_NUMBER.split(fold(claim.value))))
    if (found := re.search(street, fold(whole))) and len(found[0]) < len(whole):
        return _claim(claim, _with(whole, found.span(), claim.value) or whole)
    return claim


def _claim(part: Claim, value: str) -> Claim:
    return replace(part, value=value, rule="reader.corrected", correction=not part.unsure)


def _denied(text: str, whole: str) -> str:
    """The words that the turn says are wrong, if they stand once in the address."""
    for match in _NOT.finditer(text):
        words = (match[1] or match[2]).strip()
        number = _A_NUMBER.match(words)
        if len(_places(words := number[0] if number else words, whole)) == 1:
            return words
    return ""


def _places(words: str, whole: str) -> list[re.Match[str]]:
    return list(re.finditer(rf"(?<![0-9a-z]){re.escape(words)}(?![0-9a-z])", fold(whole)))


def _mended(part: str, text: str, whole: str) -> str | None:
    """None where it is not known what the part changes, or it changes nothing."""
    words, old = fold(part), fold(whole)
    numbers = [part[slice(*each.span())] for each in _A_NUMBER.finditer(words)]
    if denied := _denied(text, whole):
        others = [each for each in numbers if fold(each) != denied]
        new = part if not (numbers or _A_NUMBER.match(denied)) else "".join(others[:1])
        return (
            _with(whole, _places(denied, whole)[0].span(), new) if new and not others[1:] else None
        )
    named = [(found, p.search(old)) for p in _NAMED if (found := p.search(words))]
    if len(named) >= max(len(numbers), 1) and not any(held for _, held in named):
        return f"{whole}{' ' if max(part) >= _HAN else ', '}{part}"
    if len(named) == len(numbers) == 1 and (held := named[0][1]):
        return _with(whole, held.span(1), numbers[0])
    # A house number, where the address has one number that nothing names.
    taken = {found.span(1) for pattern in _NAMED for found in pattern.finditer(old)}
    bare = [each.span() for each in _A_NUMBER.finditer(old) if each.span() not in taken]
    if len(numbers) == len(bare) == 1 and _HOUSE_NUMBER.search(words):
        return _with(whole, bare[0], numbers[0])
    return None


def _with(whole: str, span: tuple[int, int], new: str) -> str | None:
    start, end = span
    return whole[:start] + new + whole[end:] if fold(whole[start:end]) != fold(new) else None
