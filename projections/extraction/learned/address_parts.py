"""Works a part of an address, such as "number 41, not 14", into the one that was just given.

A part must never take the place of the whole. Where it is unclear what the part changes, or whether
it is meant to, the result waits for confirmation.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

from afterlog.projections.extraction.learned.claims import as_unsure
from afterlog.projections.extraction.learned.dialogue import ADDRESS, CODES, DIVERTED, GIVEN, SURE
from afterlog.projections.extraction.learned.values import CONFIDENCE, overlap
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
"""The last row is for a house's number."""
_NUMBER = r"(?<![0-9a-z])\d{1,4}(?: bis|[a-z])?(?![0-9a-z]|[.,:/-]\d)"
_NAMED = [
    *(re.compile(rf"\b{one_of(row)}\.? #?({_NUMBER}|[b-h]\b)") for row in _UNITS),
    *(re.compile(rf"({_NUMBER}) ?{one_of(row)}(?![楼室码])") for row in _SUFFIXES),
]
_HOUSE_NUMBER = re.compile(rf"\b{_HOUSE}\.? ?({_NUMBER})")
_A_NUMBER = re.compile(rf"(?<!\d[.,:/-]){_NUMBER}")
_WORD = re.compile(r"[^\W\u2e80-\uffff]+|\w")
_DIGITS = re.compile(r"\d+")
_SMALL = re.compile(r"(?<!\d)\d\d?(?!\d)")
_COUNTS = re.compile(r" (?!not |nicht |statt |no |pas |não )[a-z]{3}")
"""After a number, as in "2 lamps"."""
_IN_A_TOWN = re.compile(r"[\d,].*[,省市区區县町路街]|[,省市区區县町路街].*\d")
_NOT = re.compile(
    r"(?:\b(?:not|nicht|statt|no|pas|não|instead of)(?: (?:el|la|le|au|o|die))? |不是)"
    rf"(?:{_HOUSE}\.? ?)?([^,.;!，。！]{{1,40}})|([^,.、。 ]{{1,20}})(?:ではなく|じゃなく)"
)
_NO_PLACE = re.compile(
    rf"\b(?:{'|'.join([_HOUSE, *map(one_of, _UNITS)])}|bis|links|rechts)\b"
    rf"|{'|'.join(map(one_of, _SUFFIXES))}|\b[^\W\d]{{1,2}}\b(?<![\u3040-\u9fff])|[\W\d]"
)
_PLACES = ("address", "postcode", "home")
_HAN = "\u2e80"
_LONGEST_TURN = 100
_ALIKE = 0.7
_SHORT = 0.7
"""As a share of the address's length."""

Span = tuple[int, int]


def with_parts_worked_in(claims: list[Claim], passage: Passage, dialogue: Dialogue) -> list[Claim]:
    whole = dialogue.get(ADDRESS, [""])[0]
    own = [c for c in claims if (c.attribute, c.about, c.ends) == ("address", "user", False)]
    if not own:
        is_last = whole and dialogue.get(GIVEN, [""])[0] in ("address", "postcode")
        found = is_last and _unclaimed(claims, passage, whole, DIVERTED in dialogue)
        return [*claims, found] if found else claims
    worked = (_worked_in(claim, passage, whole) if claim in own else claim for claim in claims)
    return list(filter(None, worked))


def _worked_in(claim: Claim, passage: Passage, whole: str) -> Claim | None:
    words = fold(claim.value)
    names_a_street = len(_NO_PLACE.sub("", words)) > 1
    for run, span in _runs_as_long_as(words, whole) if names_a_street else ():
        # The street is given again without its town, perhaps with another number.
        if _A_NUMBER.sub("0", run) == _A_NUMBER.sub("0", words) and len(run) < len(whole):
            return _claim(claim, _with(whole, span, claim.value) or whole)
    most_words = 2 if _DIGITS.search(words) else 3
    is_short = len(words) < len(whole) * _SHORT and len(words.split()) <= most_words
    marks = [mark for mark in passage.marks if overlap(mark, claim)]
    is_sure = all(mark.label == "address" and mark.sure >= SURE for mark in marks)
    is_a_house = is_sure and _DIGITS.search(words)  # As "22 Kingsway" is.
    if names_a_street and (not is_short or is_a_house or _IN_A_TOWN.search(words)):
        return claim
    if mended := whole and _mended(claim.value, passage.folded, whole):
        return _claim(claim, mended)
    return as_unsure(claim) if all(mark.label in _PLACES for mark in marks) else None


def _unclaimed(
    claims: Sequence[Claim], passage: Passage, whole: str, is_diverted: bool
) -> Claim | None:
    """By itself "flat 2" is no address, and in "24, not 42" the model cannot tell what is meant."""
    text = passage.folded
    is_of_a_code = any(claim.attribute in CODES - {"postcode"} for claim in claims)
    is_anothers = any(mark.other >= 0.5 for mark in passage.marks)
    if len(text) > _LONGEST_TURN or "?" in text or is_of_a_code or is_anothers:
        return None
    fixes = [mark for mark in passage.marks if mark.fix >= 0.5 and mark.stance == "yes"]
    denied = _denied(text, whole)
    named = [each for pattern in _NAMED for each in pattern.finditer(text) if each[1] != denied]
    spans = [each.span() for each in named or _HOUSE_NUMBER.finditer(text) if each[1] != denied]
    spans = spans or [(m.start, m.end) for m in fixes[:1] if not _COUNTS.match(text, m.end)]
    if not spans:
        return None
    start, end = min(spans)[0], max(spans)[1]
    is_placed = any(mark.label in _PLACES for mark in fixes)
    # A small number with no word for a part of a building may as well be a size or a day.
    is_small = _SMALL.search(text, start, end) and all(each.re is _NAMED[-1] for each in named)
    if is_diverted and is_small and not is_placed:
        return None
    if any(c.attribute != "postcode" and c.start < end and start < c.end for c in claims):
        return None
    rest = text[:start] + text[end:]
    is_all = bool(named) and len(rest) < 6 and not _DIGITS.search(rest)
    if not (fixes or denied or is_all) or passage.mood_at(start) is not Mood.STATED:
        return None
    said = "address", passage.text[start:end], start, end, "reader.address"
    part = described(Claim(*said, confidence=CONFIDENCE))
    if mended := _mended(part.value, text, whole):
        return _claim(part, mended)
    return as_unsure(part) if is_placed and not (claims or is_diverted) else None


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


def _places(words: str, whole: str) -> list[Span]:
    return [span for run, span in _runs_as_long_as(words, whole) if run == words]


def _runs_as_long_as(words: str, whole: str) -> list[tuple[str, Span]]:
    """Each stretch of the address that has as many words. No customer's words are compiled."""
    old, count = fold(whole), len(_WORD.findall(words))
    found = list(_WORD.finditer(old)) if count else []
    spans = [(a.start(), b.end()) for a, b in zip(found, found[count - 1 :], strict=False)]
    return [(old[start:end], (start, end)) for start, end in spans]


def _mended(part: str, text: str, whole: str) -> str | None:
    """None where it is not known what the part changes, or it changes nothing."""
    words, old = fold(part), fold(whole)
    denied = _denied(text, whole)
    numbers = [part[slice(*each.span())] for each in _A_NUMBER.finditer(words) if each[0] != denied]
    if denied and not _A_NUMBER.match(denied):
        is_alike = not numbers and words.count(" ") == denied.count(" ")
        return _with(whole, _places(denied, whole)[0], part) if is_alike else None
    named = [(found, pattern.search(old)) for pattern in _NAMED if (found := pattern.search(words))]
    if not denied and len(named) >= max(len(numbers), 1) and not any(held for _, held in named):
        return f"{whole}{' ' if max(part) >= _HAN else ', '}{part}"
    if len(numbers) == 1 and (places := _numbers_meant(words, denied, whole)):
        return _with(whole, places[0], numbers[0]) if len(places) == 1 else None
    new = _DIGITS.findall(words)
    slips = [each for each in _DIGITS.finditer(old) if len(new) == 1 and _is_a_slip(each[0], *new)]
    return _with(whole, slips[0].span(), new[0]) if len(slips) == 1 else _respelled(part, whole)


def _numbers_meant(words: str, denied: str, whole: str) -> list[Span]:
    """Where the number stands that is said to be wrong, or that the part gives the name of."""
    old = fold(whole)
    if denied:
        return [_places(denied, whole)[0]]
    held = {pattern: found.span(1) for pattern in _NAMED if (found := pattern.search(old))}
    if named := [span for pattern, span in held.items() if pattern.search(words)]:
        return named
    bare = [each.span() for each in _A_NUMBER.finditer(old) if each.span() not in held.values()]
    return bare if _HOUSE_NUMBER.search(words) else []


def _is_a_slip(old: str, new: str) -> bool:
    """Digits in another order, or one wrong among three or more."""
    if len(old) != len(new) or old == new:
        return False
    return sorted(old) == sorted(new) or (len(old) > 2 and sum(map(str.__ne__, old, new)) == 1)


def _respelled(name: str, whole: str) -> str | None:
    """With the name in place of the words that are most like it, as Brook is like Brooke."""
    places = dict(_runs_as_long_as(fold(name), whole))
    nearest = len(name) > 5 and get_close_matches(fold(name), places, 1, _ALIKE)
    return _with(whole, places[nearest[0]], name) if nearest else None


def _with(whole: str, span: Span, new: str) -> str | None:
    start, end = span
    return whole[:start] + new + whole[end:] if fold(whole[start:end]) != fold(new) else None
