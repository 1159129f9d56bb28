"""Settles between the model's claims and the rules', and applies a turn's corrections.

Where both read some words, the rules' claim stands, unless the model is sure that the words are
someone else's or are not asserted.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from afterlog.projections.extraction.labels import IDS, PEOPLE, STATUSES, label_of
from afterlog.projections.extraction.learned.address_parts import with_parts_worked_in
from afterlog.projections.extraction.learned.claims import (
    OVERRULING,
    as_unsure,
    claims_of,
    status_claims,
)
from afterlog.projections.extraction.learned.dialogue import (
    ANOTHERS,
    ANYTHING,
    CODES,
    EXPECTED,
    GIVEN,
    PATIENCE,
    SURE,
    expected_labels,
)
from afterlog.projections.extraction.learned.values import (
    CONFIDENCE,
    NEXT,
    Value,
    last_digits,
    overlap,
)
from afterlog.projections.extraction.model import Claim, Dialogue, described
from afterlog.projections.extraction.order_status import PREFIXES
from afterlog.projections.extraction.passage import Passage
from afterlog.projections.extraction.patterns import compiled
from afterlog.projections.kinds import kind_of
from afterlog.streams.events.messages import Mark

_GUESSES = ("identifier.answer", "identifier.guess")
_BESIDE = (
    r"\b(?:(?:can|could|please) also|cc|backup|back-up|additional|alternative|alternate|secondary"
    r"|second (?:number|phone|e-?mail)|as well|(?:work|office) (?:number|phone|line|e-?mail)"
    r"|(?:just|only) (?:for )?this (?:order|time|once)"
    r"|zusätzlich|auch (?:an|unter)|zweite|diesmal|también (?:a|al|en|este|este otro)|otro número"
    r"|adicional|solo (?:para|por) est[ea]|également|aussi (?:à|au|sur)|au bureau|cette fois"
    r"|também (?:no|para|pelo)|outro número|só (?:desta|dessa) vez)\b"
    r"|备用|抄送|也可以|再留|这一?[次单].{0,6}[寄发送]|会社の|予備|今回"
)
"""Words for a way to be reached that is given as well as the usual one."""
_IN_PLACE = (
    r"\b(?:new|instead|chang|updat|mov(?:ed|ing)|no longer|neue?|statt|nuev[oa]|cambi|nouve"
    r"|nov[oa]|sorry|wrong|typo|falsch|perd[óo]n|pardon|desculp|replac|now\b|don'?t use)"
    r"|新|改|换|错|不用|以前|変|間違"
)
_BESIDE_REACH = 60
_SENTENCE_END = re.compile(r"[.!?] |[。\n]")
_OF_A_CHARACTER = re.compile(
    r"(\w)\w?的\1|立早章|弓长张|木子李|耳东陈|口天吴|古月胡|言午许|双木林|草头黄|三横王"
)
"""As Chinese says which one is meant."""
_FROM = re.compile(" (?:from |starting |as of )?")


def settled(
    passage: Passage, values: Sequence[Value], ruled: Sequence[Claim], dialogue: Dialogue
) -> list[Claim]:
    """The claims of a user's turn, given those of the rules. `dialogue` is the one before it."""
    claimed = [(value, claim) for value in values for claim in claims_of(value, passage, dialogue)]
    firm = [value for value, claim in claimed if not (claim.unsure or claim.ends)]
    ruled = [claim for claim in ruled if not _is_no_answer(claim, passage, dialogue)]
    claims = [kept for claim in ruled if (kept := _unless_overruled(claim, passage, firm))]
    # Of two values for one attribute the first counts, unless only the second is beyond doubt.
    claimed.sort(key=lambda each: each[0].label not in CODES and each[0].sure < OVERRULING)
    learned = [claim for _, claim in claimed]
    # In "Castellano, Nico Castellano", the whole name counts.
    learned.sort(key=lambda claim: (claim.unsure, -len(claim.value) * (claim.attribute == "name")))
    for claim in (*learned, *status_claims(passage, dialogue)):
        if not any(_covers(other, claim) for other in claims):
            claims.append(claim)
    claims = [_mended(each, passage) for each in claims if not _is_to_come(each, passage)]
    claims = [_qualified(claim, passage) for claim in claims]
    claims = with_parts_worked_in(claims, passage, dialogue)
    claims.sort(key=lambda claim: claim.correction)
    return (
        claims + _corrected_ids(claims, values, dialogue) if claims else _spoilt(passage, dialogue)
    )


def _is_no_answer(claim: Claim, passage: Passage, dialogue: Dialogue) -> bool:
    """The rules take any short reply for the customer's own value, whoever was asked about."""
    asked = dialogue.get(EXPECTED, ())
    if not claim.rule.startswith("answer.") or claim.about != "user":
        return False
    is_anothers = ANOTHERS + claim.attribute in asked and claim.attribute not in asked
    marks = [mark for mark in passage.marks if overlap(mark, claim) and mark.stance_sure >= SURE]
    return is_anothers or (bool(marks) and all(mark.stance == "no" for mark in marks))


def _qualified(claim: Claim, passage: Passage) -> Claim:
    """A second number stands beside the first, and the spelling of a character is no name."""
    if claim.attribute == "name":
        is_spelling = _OF_A_CHARACTER.search(passage.text, claim.start, claim.end + 2)
        return as_unsure(claim) if is_spelling else claim
    if claim.attribute not in ("phone", "email", "address") or claim.ends:
        return claim
    before = _SENTENCE_END.split(passage.folded[max(claim.start - _BESIDE_REACH, 0) : claim.start])
    after = _SENTENCE_END.split(passage.folded[claim.end : claim.end + NEXT + 4])
    words = f"{before[-1]} {after[0]}"
    is_added = compiled(_BESIDE).search(words) and not compiled(_IN_PLACE).search(passage.folded)
    return replace(claim, many=True, correction=False) if is_added else claim


def _is_to_come(claim: Claim, passage: Passage) -> bool:
    """As in "I'm vegan next week"."""
    if claim.attribute not in ("diet", "home", "job", "employer", "age") or claim.ends:
        return False
    today = passage.at.date().isoformat()
    return any(
        date.value[:10] > today and _FROM.fullmatch(passage.folded, claim.end, date.start)
        for date in passage.entities_in(("date",), claim.end, claim.end + NEXT)
    )


def _mended(claim: Claim, passage: Passage) -> Claim:
    """Unless the new digits are much like its last ones, which they replace is not known."""
    is_code = claim.attribute in CODES and not claim.ends
    if not (is_code and (fix := last_digits(claim, passage.marks, passage.text))):
        return claim
    digits, end = fix
    head, tail = claim.value[: -len(digits)], claim.value[-len(digits) :]
    slips = sum(one != other for one, other in zip(tail, digits, strict=False))
    if len(digits) > 1 and tail.isdigit() and (slips == 1 or sorted(tail) == sorted(digits)):
        return replace(claim, value=head + digits, end=end)
    return as_unsure(claim)


def _spoilt(passage: Passage, dialogue: Dialogue) -> list[Claim]:
    """As in "typo, it's 603". The value just given is wrong, and the right one is not known."""
    label, wrong, left = dialogue.get(GIVEN, ["", "", 0])
    if (
        left <= PATIENCE
        or ANYTHING in expected_labels(dialogue)
        or label not in (*CODES, "address")
    ):
        return []
    for mark in passage.marks if wrong[-1:].isdigit() or not wrong else ():
        is_part = re.fullmatch(r"\d{2,4}", passage.text[mark.start : mark.end].strip(" .,"))
        if is_part and min(mark.fix, mark.bare) >= SURE and is_part[0] not in wrong:
            said = label, wrong, mark.start, mark.end, "reader.corrected"
            return [described(Claim(*said, confidence=CONFIDENCE, ends=True))]
    return []


def _unless_overruled(claim: Claim, passage: Passage, values: Sequence[Value]) -> Claim | None:
    if claim.ends or not passage.is_marked:
        return claim
    marks = [mark for mark in passage.marks if overlap(mark, claim)]
    if claim.attribute == "home":
        marks = [m for m in marks if m.label == "home" or (m.label == "address" and m.sure >= SURE)]
    if not marks:
        # The rules know "I moved to", but not whether a place follows.
        is_guess = claim.attribute == "home" or (
            passage.is_foreign and not kind_of(claim).is_identifier
        )
        return None if is_guess and not claim.rule.startswith("statement.shift") else claim
    for value in values:
        if overlap(value.mark, claim) and value.sure >= SURE and _reads_better(value, claim):
            return None
        is_own_name = value.label == claim.attribute == "name" and value.mark.other < 0.5
        if is_own_name and " " in value.text and claim.value in value.text.split():
            return None  # As in "Castellano. Nico Castellano".
    if not any(_speaks_against(mark, claim) for mark in marks):
        return claim
    return as_unsure(claim) if kind_of(claim).is_critical else None


def _reads_better(value: Value, claim: Claim) -> bool:
    mark = value.mark
    if value.label in CODES and claim.attribute == "username":
        return claim.rule in _GUESSES and value.answers
    if value.label in CODES and claim.attribute in CODES and value.label != claim.attribute:
        is_guess = claim.rule in _GUESSES and not value.answers
        return is_guess or value.label in ("booking_id", "loyalty_id")
    if claim.attribute == "phone" and claim.value.startswith("+"):
        return False  # It is a whole number of a known region.
    if value.label in ("channel", "seat", "meal") and claim.attribute == "likes":
        return True
    if claim.attribute == "age" and value.label in ("size", "age"):
        return (value.label, value.text) != ("age", claim.value) or mark.other >= 0.5
    if (value.label, claim.attribute) == ("language", "likes"):
        return True
    if value.label == claim.attribute and claim.opposes and "," in claim.value:
        return value.text == claim.value.partition(",")[0]
    if value.label == claim.attribute and kind_of(claim).is_critical:
        # The rules have run on into the next words.
        return len(claim.value.split()) > len(value.text.split()) + 3
    if value.label == claim.attribute == "name" and claim.value.islower() and claim.end > mark.end:
        return value.sure >= OVERRULING  # With no capitals, the rules cannot tell where it ends.
    is_part = mark.start <= claim.start and claim.end <= mark.end and claim.value != value.text
    is_longer = claim.end - claim.start < mark.end - mark.start - 2
    return is_part and is_longer and value.label in ("address", "name", *CODES)


def _speaks_against(mark: Mark, claim: Claim) -> bool:
    label = label_of(claim.attribute)
    if mark.found < SURE or claim.attribute in PEOPLE or claim.confidence < SURE:
        return False
    is_same = label == mark.label or (label == "status" and mark.label in STATUSES)
    if claim.about == "user" and mark.other >= OVERRULING and label not in PREFIXES:
        return True
    unasserted = ("no",) if label in IDS else ("maybe",) if label == "status" else ("no", "maybe")
    return is_same and mark.stance in unasserted and mark.stance_sure >= OVERRULING


def _covers(claim: Claim, learned: Claim) -> bool:
    """Whether a claim that is already made leaves no room for this one."""
    if learned.attribute == "problem":
        return claim.attribute == "problem" and claim.start <= learned.start < claim.end
    if kind_of(claim).is_action:
        return False
    if claim.about == learned.value and learned.attribute not in (*PEOPLE, "name"):
        return True  # In 小雨对花生过敏, the rules know that 小雨 is a person.
    is_same = (claim.about, claim.attribute) == (learned.about, learned.attribute)
    if learned.attribute == "status":
        return claim.attribute == "status" and (is_same or not learned.about.startswith("order"))
    # Of two phone numbers in one breath, the first is the main one.
    is_second = is_same and not (learned.many or learned.ends or learned.correction or claim.ends)
    return overlap(claim, learned) or is_second


def _corrected_ids(claims: list[Claim], values: Sequence[Value], dialogue: Dialogue) -> list[Claim]:
    """A customer has many orders, so a mistyped id is not replaced unless it is ended."""
    label, wrong, _ = dialogue.get(GIVEN, ["", "", 0])
    if label not in IDS:
        return []
    fixes = [value.mark for value in values if value.mark.fix >= 0.5]
    for claim in claims:
        is_another = claim.attribute == label and claim.value != wrong and not claim.ends
        if wrong and is_another and any(overlap(mark, claim) for mark in fixes):
            return [replace(claim, value=wrong, ends=True, rule="reader.corrected")]
    return []
