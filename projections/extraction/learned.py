"""Makes claims of the learned reader's marks, and settles between them and the rules' claims. Pure.

A mark knows only its own turn. What ties it to the conversation is here: the agent's open question
says what a bare value is, and a correction replaces the value last given.

Where the rules and the model both read some words, the rules' claim stands, unless the model is
sure that the words are someone else's or are not asserted. A wrong fact costs more than a missing
one, so a doubtful mark gives nothing, or for what matters most a claim that waits for confirmation.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from afterlog.projections.extraction.identifiers.labels import open_question
from afterlog.projections.extraction.labels import IDS, ISSUED, PEOPLE, STATUSES, VALUES, label_of
from afterlog.projections.extraction.marked_values import trimmed, value_of
from afterlog.projections.extraction.model import Claim, Dialogue, Entity, carrying, described
from afterlog.projections.extraction.order_status import PREFIXES, about_of, topic_of
from afterlog.projections.extraction.passage import Passage
from afterlog.projections.extraction.statements.rule import wanted_in
from afterlog.projections.extraction.table_forms import Mood
from afterlog.projections.text.spoken import number_words
from afterlog.streams.events.messages import Mark

SURE = 0.8
_SURE_OF_A_VALUE = 0.73
"""From here on a mark makes an active fact."""
_LOOSE = "likes", "dislikes", "requires"
_SURE_OF = {"name": 0.65, "problem": 0.85, **dict.fromkeys((*PEOPLE, *_LOOSE), SURE)}
_SURE_OF_BAD_NEWS = 0.7
_SURE_OF_AN_ANSWER = 0.7
"""Where the model reads just what the agent has asked for, and it can be nobody else's."""
_SURE_OF_ISSUED = 0.9
_DOUBTFUL = 0.45
_WORTH_ASKING = frozenset(("allergy", "condition", "address", "phone", "email"))
OVERRULING = 0.95
"""How sure of whose it is, or of the stance, the model must be to overrule the rules."""
CONFIDENCE = 0.85
_UNSURE_CONFIDENCE = 0.6

_EXPECTED = "expected"
"""By label, for how many more of the user's turns the agent's question stays open."""
_GIVEN = "given"
"""The label that the user last gave, its value if an id, and for how long it can be corrected."""
_NAMED = "named"
"""Whether the user has given their whole name."""
_COMPLAINED = "complained"
"""Whether the user has said what is wrong. What then sounds like a problem is often a remark."""
_RELATIVE = "relative"
"""The relative that the user last spoke of, and for how many more turns "she" means them."""
_UNNUMBERED = "unnumbered"
"""Whether the user's last turn told of an order without its number, which may well come next."""
_ANYTHING, _ANOTHERS = "?", "other"
"""Stand among the expected labels: some question is open, or one about someone else."""
_PATIENCE = 2
_ATTRIBUTE = {"channel": "contact_channel"}
_REFUSED = "refused_channel"
_ASKED_AS = {"account": "account_id"}
_CODES = frozenset((*IDS, "phone", "postcode"))
"""Any of these may look like any other."""
_GUESSES = ("identifier.answer", "identifier.guess")
_ENTITIES = frozenset((*PREFIXES, "email", "phone", "address"))
_OF_RELATIVES = frozenset(("allergy", "condition", "diet", "avoids", "requires", "likes", "age",
                           "dislikes", "size", "home", "job", "language", "meal", "phone",
                           "birthday"))  # fmt: skip
_TELLING = frozenset(("email", "address", "phone", "username", "seat", "language", "membership",
                      "channel"))  # fmt: skip
"""These show what they are by their form, whatever the question was."""
_GO_WITH = {
    "name": _CODES | {"email"},
    "postcode": {"address"},
    "employer": {"job"},
    "phone": {"channel"},
    "channel": {"phone", "email", "channel"},
}
"""A bare value needs no question of its own beside one of these, or straight after it."""
PLAINLY = 0.98
"""From here on, the model's word that something is asserted holds in a question or a condition."""
_ONLY_STATED = frozenset(("allergy", "condition", "diet", "home", "job", "employer", "age"))
_GOOD_NEWS = ("shipped", "delivered")
"""These end a complaint, and their words are common. Where the rules can, they alone read them."""
_NOT_ONES_OWN = re.compile(r"(?:\bex[- ]?|'s |\b(?:her|his|their) |前)\Z", re.IGNORECASE)
_IS_CALLED = re.compile(
    r"(?:name(?: is|'?s)|called|叫|llama|chama(?:-se)?|appelle|nom,? c'est|heißt|名前は) ?\Z"
)
"""Another's name with no such words before it is most often the agent's."""
_GAPS = {"name": ("", " "), "address": ("", " ", ", ", "\n"), "budget": ("",), "problem": ("", " ")}
_PAUSE = re.compile(r"[ ,，、]{1,2}")
_YOUNGEST = 13
_NEXT = 16
_FROM = re.compile(" (?:from |starting |as of )?")
_ENDED = frozenset((*IDS, "allergy", "condition", "diet", "avoids", "requires", "home", "employer",
                    "job", "address", "phone", "email", "membership", "seat", "meal"))  # fmt: skip
_SENTENCE_END = re.compile(r"[.!?](?:\s|\Z)|[。！？\n]")


class Value(NamedTuple):
    """A mark whose label is settled, and whose words have passed that label's check."""

    label: str
    text: str
    mark: Mark
    sure: float
    answers: bool = False
    """Whether an earlier turn says what it is."""


def note_asked(marks: Sequence[Mark], text: str, dialogue: Dialogue) -> Dialogue:
    """After the agent's turn. Any new question closes those that the user has passed over."""
    asks = [mark for mark in marks if mark.stance == "ask" and mark.label in VALUES]
    own = (mark for mark in asks if mark.other < 0.5 and mark.found >= 0.5)
    asked = {label: _PATIENCE for mark in own for label in _asked_for(mark)}
    expected = dialogue.get(_EXPECTED, {})
    if asks or "?" in text:
        expected = {label: left for label, left in expected.items() if left == _PATIENCE}
        others = {_ANOTHERS + mark.label: 1 for mark in asks if mark.other >= 0.5}
        asked |= others | {_ANOTHERS if others else _ANYTHING: 1}
    return carrying(dialogue, _EXPECTED, expected | asked)


def _asked_for(mark: Mark) -> list[str]:
    """In "Its number, please?", only the answer can tell which is meant."""
    is_vague = mark.label in _CODES and mark.sure < SURE * mark.found
    rivals = [label for label in mark.also[:1] if is_vague and label in _CODES]
    return [] if mark.label == "detail" else [mark.label, *rivals]


def issued(passage: Passage, dialogue: Dialogue) -> Iterator[Claim]:
    """The references that the agent gives the customer, and does not merely read back."""
    for mark in passage.marks:
        if mark.label in ISSUED and mark.stance == "yes" and max(mark.other, mark.bare) < 0.5:
            start, end = trimmed(passage.text, mark.start, mark.end, mark.label)
            value = value_of(mark.label, passage.text[start:end], passage.at, passage.language)
            is_new = value != dialogue.get(_GIVEN, "  ")[1]
            if value and is_new and mark.sure * mark.stance_sure >= _SURE_OF_ISSUED:
                said = mark.label, value, start, end, f"reader.{mark.label}"
                yield described(Claim(*said, confidence=CONFIDENCE))


def marked_values(
    marks: Sequence[Mark], text: str, at: datetime, language: str, dialogue: Dialogue
) -> list[Value]:
    expected, values = _expected(dialogue), []
    for mark in _joined(marks, text):
        if mark.label not in VALUES or mark.label == "detail":
            continue
        if _is_retyped(text[mark.start : mark.end], mark, dialogue):
            mark = mark.model_copy(update={"fix": 1, "bare": 1, "stance": "yes", "stance_sure": 1})
        if mark.label in _CODES and _last_digits(mark, marks, text):
            mark = mark.model_copy(update={"stance": "yes", "stance_sure": 1})
        if mark.label in IDS and "username" in expected and text[mark.start : mark.end].islower():
            mark = mark.model_copy(update={"label": "username"})
        beside = {each.label for each in marks if each is not mark and each.other < 0.5}
        for label, sure, answers in _readings(mark, expected, beside, dialogue):
            if label.startswith(_ANOTHERS):
                expected = [each for each in expected if each != label]
                label, mark = mark.label, mark.model_copy(update={"other": 1})
            start, end = trimmed(text, mark.start, mark.end, label)
            value = value_of(label, text[start:end], at, language)
            if label == "age" and re.search(r"\d[,.]\Z", text[:start]):
                break  # It is a height or a price.
            if value and not _is_a_part(value, label, mark, dialogue):
                cut = mark.model_copy(update={"start": start, "end": end})
                values.append(Value(label, value, cut, sure, answers))
                if label in _CODES and label in expected:
                    expected.remove(label)
                break
    return values


def _joined(marks: Sequence[Mark], text: str) -> list[Mark]:
    """The heads may cut a name or an address in two, or a code that is read out."""
    joined: list[Mark] = []
    for mark in marks:
        last = joined[-1] if joined else None
        if last and _goes_on(last, mark, text):
            surer = max(last, mark, key=lambda each: each.sure)
            joined[-1] = surer.model_copy(update={"start": last.start, "end": mark.end})
        else:
            joined.append(mark)
    return joined


def _goes_on(last: Mark, mark: Mark, text: str) -> bool:
    if last.stance != mark.stance or abs(last.other - mark.other) >= 0.5:
        return False
    one, other = text[last.start : last.end], text[mark.start : mark.end]
    gap = text[trimmed(text, last.start, last.end, last.label)[1] : mark.start]
    if {last.label, mark.label} <= _CODES and not any(map(str.isdigit, one + other)):
        return bool(_PAUSE.fullmatch(gap)) and mark.fix < 0.5 and min(len(one), len(other)) < _NEXT
    if last.label != mark.label or {*one.split()} & {*other.split()}:
        return False
    return gap in _GAPS.get(mark.label, ())


def _is_a_part(value: str, label: str, mark: Mark, dialogue: Dialogue) -> bool:
    """As in "sorry, it ends in 602", which gives no whole number."""
    last, given, _ = dialogue.get(_GIVEN, ["", "", 0])
    return mark.fix >= 0.5 and mark.bare >= 0.5 and label == last and len(value) < len(given) - 2


def _is_retyped(words: str, mark: Mark, dialogue: Dialogue) -> bool:
    """Whether it is the number last given, sent again with a digit or two put right."""
    last, now = (re.sub(r"\W", "", each).upper() for each in (dialogue.get(_GIVEN, "  ")[1], words))
    is_offered = mark.fix >= 0.25 or (mark.bare >= 0.5 and mark.stance == "yes")
    if not is_offered or not 5 < len(now) == len(last):
        return False
    differing = [n for n in range(len(now)) if now[n] != last[n]]
    # The next order of a series differs in its last digit too.
    return len(differing) in (1, 2) and (mark.fix >= 0.2 or sorted(now) == sorted(last))


def _expected(dialogue: Dialogue) -> list[str]:
    question = open_question(dialogue)
    kinds = () if question.about_others else (_ASKED_AS.get(k, k) for k in question.kinds)
    marked = list(dialogue.get(_EXPECTED, ()))
    ruled = (each for each in (*kinds, *wanted_in(dialogue)) if _ANOTHERS + each not in marked)
    # The model tells a booking's reference from an order's, which the rules do not.
    known = {"account_id", "order_id"} if {"booking_id", "loyalty_id"} & {*marked} else set()
    expected = list(dict.fromkeys((*marked, *(each for each in ruled if each not in known))))
    return expected + ["order_id"] * (_UNNUMBERED in dialogue and not {*IDS} & {*expected})


def _readings(
    mark: Mark, expected: Sequence[str], beside: set[str], dialogue: Dialogue
) -> Iterator[tuple[str, float, bool]]:
    """The labels that it may have here, the likeliest first, and whether each is an answer."""
    is_bare = mark.bare >= 0.5
    if _ANOTHERS + mark.label in expected and mark.label not in expected and mark.bare >= 0.2:
        yield _ANOTHERS + mark.label, mark.found, True
        return
    last = dialogue.get(_GIVEN, [""])[0]
    if not is_bare and mark.label not in expected:
        # Customers use one word for an order and its parcel.
        is_either = {mark.label, *mark.also[:1]} == {"order_id", "tracking_id"}
        sure = mark.found if is_either or (mark.fix >= 0.5 and mark.label == last) else mark.sure
        is_led_to = beside & _GO_WITH.get(mark.label, set())
        yield mark.label, sure * (1 if is_led_to else 1 - mark.bare / 2), False
        return
    is_a_fix = mark.fix >= 0.5 or (mark.fix >= 0.2 and mark.label == last not in _CODES)
    wanted = [last, *expected] if is_a_fix else expected
    possible = [mark.label, *mark.also]
    if _CODES.intersection(possible[:2]):
        possible += (label for label in wanted if label in _CODES)
    ids = [label for label in wanted if label in IDS]
    if is_bare and mark.label in ids:
        possible.insert(0, ids[0])  # Ids look alike, and are given in the order asked for.
    for label in dict.fromkeys(possible):
        if label in wanted:
            yield label, mark.found, True
    if _ANOTHERS in expected:
        yield _ANOTHERS + mark.label, mark.sure, True
    elif not open_question(dialogue).about_others:
        is_asked = _ANYTHING in expected or mark.fix >= 0.2 or mark.label == last
        is_telling = mark.label in _TELLING and mark.sure >= 0.9
        # A name after an id may be anybody's, unless both answer one question.
        leads = beside | {last} if mark.label != "name" else beside if is_asked else set()
        is_led_to = leads & _GO_WITH.get(mark.label, set())
        if is_led_to or mark.label == "email" or (is_asked and is_telling):
            yield mark.label, mark.sure, True


def with_marked_entities(
    entities: tuple[Entity, ...], values: Sequence[Value]
) -> tuple[Entity, ...]:
    """The model cuts an address better than the rules do, and knows more languages' numbers."""
    for label, text, mark, sure, _ in values:
        if label not in _ENTITIES or sure < SURE:
            continue
        under = [each for each in entities if overlap(each, mark)]
        if all(_gives_way(each, label, mark) for each in under):
            found = Entity(label, text, mark.start, mark.end, CONFIDENCE)
            kept = (each for each in entities if each not in under)
            entities = tuple(sorted((*kept, found), key=lambda entity: entity.start))
    return entities


def _gives_way(entity: Entity, label: str, mark: Mark) -> bool:
    inside = mark.start <= entity.start and entity.end <= mark.end
    is_part = inside and entity.end - entity.start < mark.end - mark.start - 2
    return is_part or entity.type in ("date", "money") or entity.type == label == "address"


def settled(
    passage: Passage, values: Sequence[Value], ruled: Sequence[Claim], dialogue: Dialogue
) -> list[Claim]:
    """The claims of a user's turn, given those of the rules. `dialogue` is the one before it."""
    claimed = [(value, claim) for value in values for claim in _claims(value, passage, dialogue)]
    firm = [value for value, claim in claimed if not (claim.unsure or claim.ends)]
    ruled = [claim for claim in ruled if not _is_no_answer(claim, passage, dialogue)]
    claims = [kept for claim in ruled if (kept := _unless_overruled(claim, passage, firm))]
    # Of two values for one attribute the first counts, unless only the second is beyond doubt.
    claimed.sort(key=lambda each: each[0].label not in _CODES and each[0].sure < OVERRULING)
    learned = [claim for _, claim in claimed]
    # In "Castellano, Nico Castellano", the whole name counts.
    learned.sort(key=lambda claim: (claim.unsure, -len(claim.value) * (claim.attribute == "name")))
    for claim in (*learned, *_statuses(passage, dialogue)):
        if not any(_covers(other, claim) for other in claims):
            claims.append(claim)
    claims = [_mended(each, passage) for each in claims if not _is_to_come(each, passage)]
    claims.sort(key=lambda claim: claim.correction)
    return (
        claims + _corrected_ids(claims, values, dialogue) if claims else _spoilt(passage, dialogue)
    )


def _is_no_answer(claim: Claim, passage: Passage, dialogue: Dialogue) -> bool:
    """The rules take any short reply for the customer's own value, whoever was asked about."""
    asked = dialogue.get(_EXPECTED, ())
    if not claim.rule.startswith("answer.") or claim.about != "user":
        return False
    is_anothers = _ANOTHERS + claim.attribute in asked and claim.attribute not in asked
    marks = [mark for mark in passage.marks if overlap(mark, claim) and mark.stance_sure >= SURE]
    return is_anothers or (bool(marks) and all(mark.stance == "no" for mark in marks))


def _is_to_come(claim: Claim, passage: Passage) -> bool:
    """As in "I'm vegan next week"."""
    if claim.attribute not in ("diet", "home", "job", "employer", "age") or claim.ends:
        return False
    today = passage.at.date().isoformat()
    return any(
        date.value[:10] > today and _FROM.fullmatch(passage.folded, claim.end, date.start)
        for date in passage.entities_in(("date",), claim.end, claim.end + _NEXT)
    )


def _last_digits(code: Claim | Mark, marks: Sequence[Mark], text: str) -> tuple[str, int] | None:
    """As in "555 0142, no, 0124": the digits that are given again, and where they end."""
    whole = _in_digits(text[code.start : code.end])
    for mark in (m for m in marks if m.fix >= 0.5 and 0 <= m.start - code.end <= _NEXT):
        digits = _in_digits(text[mark.start : mark.end].strip(" .,"))
        if digits.isdigit() and len(digits) < len(whole) - 2:
            return digits, mark.end
    return None


def _mended(claim: Claim, passage: Passage) -> Claim:
    """Unless the new digits are much like its last ones, which they replace is not known."""
    is_code = claim.attribute in _CODES and not claim.ends
    if not (is_code and (fix := _last_digits(claim, passage.marks, passage.text))):
        return claim
    digits, end = fix
    head, tail = claim.value[: -len(digits)], claim.value[-len(digits) :]
    slips = sum(one != other for one, other in zip(tail, digits, strict=False))
    if len(digits) > 1 and tail.isdigit() and (slips == 1 or sorted(tail) == sorted(digits)):
        return replace(claim, value=head + digits, end=end)
    return as_unsure(claim)


def _in_digits(words: str) -> str:
    """A few digits that are read out are too few for the zones to have written them."""
    return next((each.digits for each in number_words(words)), words)


def _spoilt(passage: Passage, dialogue: Dialogue) -> list[Claim]:
    """As in "typo, it's 603". The value just given is wrong, and the right one is not known."""
    label, wrong, left = dialogue.get(_GIVEN, ["", "", 0])
    if left <= _PATIENCE or _ANYTHING in _expected(dialogue) or label not in (*_CODES, "address"):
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
        is_guess = claim.attribute == "home" or (passage.is_foreign and claim.kind != "identifier")
        return None if is_guess and not claim.rule.startswith("statement.shift") else claim
    for value in values:
        if overlap(value.mark, claim) and value.sure >= SURE and _reads_better(value, claim):
            return None
        is_own_name = value.label == claim.attribute == "name" and value.mark.other < 0.5
        if is_own_name and " " in value.text and claim.value in value.text.split():
            return None  # As in "Castellano. Nico Castellano".
    if not any(_speaks_against(mark, claim) for mark in marks):
        return claim
    return as_unsure(claim) if claim.kind == "constraint" else None


def _reads_better(value: Value, claim: Claim) -> bool:
    mark = value.mark
    if value.label in _CODES and claim.attribute == "username":
        return claim.rule in _GUESSES and value.answers
    if value.label in _CODES and claim.attribute in _CODES and value.label != claim.attribute:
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
    if value.label == claim.attribute and claim.kind == "constraint":
        # The rules have run on into the next words.
        return len(claim.value.split()) > len(value.text.split()) + 3
    if value.label == claim.attribute == "name" and claim.value.islower() and claim.end > mark.end:
        return value.sure >= OVERRULING  # With no capitals, the rules cannot tell where it ends.
    is_part = mark.start <= claim.start and claim.end <= mark.end and claim.value != value.text
    is_longer = claim.end - claim.start < mark.end - mark.start - 2
    return is_part and is_longer and value.label in ("address", "name", *_CODES)


def _speaks_against(mark: Mark, claim: Claim) -> bool:
    label = label_of(claim.attribute)
    if mark.found < SURE or claim.attribute in PEOPLE or claim.confidence < SURE:
        return False
    is_same = label == mark.label or (label == "status" and mark.label in STATUSES)
    if claim.about == "user" and mark.other >= OVERRULING and label not in PREFIXES:
        return True
    unasserted = ("no",) if label in IDS else ("maybe",) if label == "status" else ("no", "maybe")
    return is_same and mark.stance in unasserted and mark.stance_sure >= OVERRULING


def _claims(value: Value, passage: Passage, dialogue: Dialogue) -> Iterator[Claim]:
    label, text, mark, sure, answers = value
    attribute, about = _ATTRIBUTE.get(label, label), "user"
    # To ask about an order is to have it.
    stance = "yes" if label in IDS and mark.stance == "maybe" and mark.other < 0.5 else mark.stance
    sure *= mark.stance_sure if stance == mark.stance else 1
    other = 1 if label == "age" and int(text) < _YOUNGEST else mark.other
    if label in IDS:
        other **= 3  # A booking that is shared with a relative is the customer's too.
    role = _relative(passage, mark)
    stop = _SENTENCE_END.search(passage.text, mark.end)
    reach = stop.start() if stop else len(passage.text)
    is_unnamed = not any(each.label in PEOPLE and each.start < reach for each in passage.marks)
    is_named = _IS_CALLED.search(passage.text, max(0, mark.start - _NEXT), mark.start)
    if is_unnamed and (label != "name" or answers or is_named):
        role = dialogue.get(_RELATIVE, [role])[0]
    if other < 0.5:
        sure *= 1 - other
    elif role and (label == "name" or label in _OF_RELATIVES):
        sure *= other
        attribute, about = (role, about) if label == "name" else (attribute, role)
    else:
        return
    is_a_new_name = mark.fix >= 0.5 and len(text.encode()) > 5
    if attribute == "name" and _NAMED in dialogue and not is_a_new_name:
        return  # Once they have said who they are, a name is more often another's or a brand.
    if label in IDS and f"{text.lower()}@" in passage.folded:
        return  # It is a username.
    if _is_unmeant(passage.mood_at(mark.start), label, about, sure):
        return
    rule = "reader.answer" if answers else f"reader.{label}"
    claim = Claim(attribute, text, mark.start, mark.end, rule, about, confidence=CONFIDENCE)
    claim = described(replace(claim, correction=mark.fix >= 0.5))
    is_another = label == "problem" and _COMPLAINED in dialogue
    is_sure = sure >= (PLAINLY if is_another else _SURE_OF.get(attribute, _SURE_OF_A_VALUE))
    is_asked_for = answers and label == mark.label and label in dialogue.get(_EXPECTED, ())
    if is_asked_for and label != "problem" and _RELATIVE not in dialogue:
        is_sure = is_sure or sure >= _SURE_OF_AN_ANSWER
    is_questioned = claim.kind == "constraint" and sure >= 0.6
    if stance == "yes" and is_sure:
        yield claim
    elif stance == "yes" and sure >= _DOUBTFUL and label in _WORTH_ASKING:
        yield as_unsure(claim)
    elif stance == "no" and is_sure and label == "channel":
        yield described(replace(claim, attribute=_REFUSED))
    elif stance == "no" and attribute in _ENDED and (is_sure or is_questioned):
        # The model alone never ends a constraint. It has it confirmed.
        yield replace(claim, ends=True, correction=False, unsure=claim.kind == "constraint")


def _is_unmeant(mood: Mood, label: str, about: str, sure: float) -> bool:
    """A question or a condition may well hold an id, a wish or a way to be reached."""
    if mood in (Mood.JOKED, Mood.STAGED):
        return True
    is_stated = mood is Mood.STATED or (mood is not Mood.REPORTED and sure >= PLAINLY)
    return not is_stated and about == "user" and label in _ONLY_STATED


def as_unsure(claim: Claim) -> Claim:
    return replace(claim, unsure=True, correction=False, confidence=_UNSURE_CONFIDENCE)


def _relative(passage: Passage, value: Mark) -> str:
    """The one relative that the turn speaks of, or the last one before the value."""
    people = [mark for mark in passage.marks if mark.label in PEOPLE]
    before = [mark for mark in people if mark.start < value.start]
    person = before[-1] if before else people[0] if len(people) == 1 else None
    if not person or not _is_a_relative(person, passage):
        return ""
    between = passage.text[min(person.end, value.end) : max(person.start, value.start)]
    return person.label if len(_SENTENCE_END.findall(between)) < 2 - (value.label == "name") else ""


def _is_a_relative(mark: Mark, passage: Passage) -> bool:
    """Of the speaker's, which an ex-wife and a friend's sister are not."""
    is_sure = mark.label in PEOPLE and mark.sure >= 0.7 and mark.other < 0.5
    return is_sure and not _NOT_ONES_OWN.search(passage.text, max(0, mark.start - 7), mark.start)


def _statuses(passage: Passage, dialogue: Dialogue) -> Iterator[Claim]:
    bad_news = (m for m in passage.marks if m.label in STATUSES and m.label not in _GOOD_NEWS)
    is_a_complaint = any(mark.stance != "no" for mark in bad_news)
    for mark in passage.marks:
        # In "it arrived broken", part of the certainty goes to its having arrived.
        is_both = {mark.label, *mark.also[:1]} == {"damaged", "delivered"}
        if is_both and mark.sure < SURE * mark.found:
            mark = mark.model_copy(update={"label": "damaged", "sure": mark.found})
        sure = mark.sure * mark.stance_sure * (1 - mark.other)
        least = SURE if mark.label in _GOOD_NEWS else _SURE_OF_BAD_NEWS
        if mark.label not in STATUSES or mark.stance != "yes" or sure < least:
            continue
        if mark.label in _GOOD_NEWS and (is_a_complaint or not passage.is_foreign):
            continue
        # In "it says delivered, I never got it", the rules take all of it for reported speech.
        reported = (Mood.REPORTED,) * (sure >= OVERRULING and mark.label not in _GOOD_NEWS)
        if passage.mood_at(mark.start) not in (Mood.STATED, Mood.ASKED, *reported):
            continue
        named = passage.entities_in(PREFIXES, 0, len(passage.text))
        orders = [each for each in named if each.type == "order_id"] or named
        before = [each for each in orders if each.start < mark.start]
        thing = before[-1] if before else orders[0] if orders else None
        about = about_of(thing) if thing else topic_of(passage, dialogue).about or "thing:order"
        said = "status", mark.label.replace("_", " "), mark.start, mark.end, "reader.status", about
        yield described(Claim(*said, confidence=CONFIDENCE, correction=mark.fix >= 0.5))


def _covers(claim: Claim, learned: Claim) -> bool:
    """Whether a claim that is already made leaves no room for this one."""
    if learned.attribute == "problem":
        return claim.attribute == "problem" and claim.start <= learned.start < claim.end
    if claim.kind in ("request", "commitment", "authorisation"):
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
    label, wrong, _ = dialogue.get(_GIVEN, ["", "", 0])
    if label not in IDS:
        return []
    fixes = [value.mark for value in values if value.mark.fix >= 0.5]
    for claim in claims:
        is_another = claim.attribute == label and claim.value != wrong and not claim.ends
        if wrong and is_another and any(overlap(mark, claim) for mark in fixes):
            return [replace(claim, value=wrong, ends=True, rule="reader.corrected")]
    return []


def note_given(claims: Sequence[Claim], passage: Passage, dialogue: Dialogue) -> Dialogue:
    """After the user's turn."""
    people = {mark.label for mark in passage.marks if _is_a_relative(mark, passage)}
    role, left = dialogue.get(_RELATIVE, ["", 0])
    if people:
        role, left = (people.pop(), _PATIENCE + 2) if len(people) == 1 else ("", 0)
    dialogue = carrying(dialogue, _RELATIVE, left > 1 and [role, left - 1])
    # What is lost is as often a suitcase or a card, whose number is no order's.
    told_of = (c.about for c in claims if c.attribute == "status" and c.value != "lost")
    dialogue = carrying(dialogue, _UNNUMBERED, any(each.startswith("thing:") for each in told_of))
    # To refuse one channel leaves the question open.
    own = [c for c in claims if c.about == "user" and not (c.ends or c.attribute == _REFUSED)]
    given = {label: c for c in own if (label := label_of(c.attribute)) in VALUES}
    if "problem" in given:
        dialogue = carrying(dialogue, _COMPLAINED, True)
    if "name" in given and (" " in given["name"].value or not given["name"].value.isascii()):
        dialogue = carrying(dialogue, _NAMED, True)
    open_ = dialogue.get(_EXPECTED, {}).items()
    expected = {label: left - 1 for label, left in open_ if left > 1 and label not in given}
    revisable = [label for label, claim in given.items() if label in IDS or not claim.many]
    last = dialogue.get(_GIVEN)
    if revisable:
        numbered = (each for each in revisable if each in (*_CODES, "address"))
        label = max(numbered, key=lambda each: given[each].start, default=revisable[-1])
        last = [label, given[label].value if label in IDS else "", _PATIENCE + 1]
    elif last:
        last = [*last[:2], last[2] - 1] if last[2] > 1 else None
    return carrying(carrying(dialogue, _EXPECTED, expected), _GIVEN, last)


def overlap(one: Claim | Entity | Mark, other: Claim | Mark) -> bool:
    return one.start < other.end and other.start < one.end
