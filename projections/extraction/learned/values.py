"""From a turn's marks to values: each with its label settled, and its words checked."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from afterlog.projections.extraction.identifiers.labels import open_question
from afterlog.projections.extraction.labels import IDS, VALUES
from afterlog.projections.extraction.learned.dialogue import (
    ANOTHERS,
    ANYTHING,
    CODES,
    GIVEN,
    SURE,
    expected_labels,
)
from afterlog.projections.extraction.marked_values import trimmed, value_of
from afterlog.projections.extraction.model import Claim, Dialogue, Entity
from afterlog.projections.extraction.order_status import PREFIXES
from afterlog.projections.text.spoken import number_words
from afterlog.streams.events.messages import Mark

CONFIDENCE = 0.85
_ENTITIES = frozenset((*PREFIXES, "email", "phone", "address"))
_TELLING = frozenset(("email", "address", "phone", "username", "seat", "language", "membership",
                      "channel"))  # fmt: skip
"""These show what they are by their form, whatever the question was."""
_GO_WITH = {
    "name": CODES | {"email"},
    "postcode": {"address"},
    "employer": {"job"},
    "phone": {"channel"},
    "channel": {"phone", "email", "channel"},
}
"""A bare value needs no question of its own beside one of these, or straight after it."""
_GAPS = {"name": ("", " "), "address": ("", " ", ", ", "\n"), "budget": ("",), "problem": ("", " ")}
_PAUSE = re.compile(r"[ ,，、]{1,2}")
NEXT = 16
_UNASKED, _SHORTEST_UNASKED = 0.65, 12
"""An address that answers no question may be anyone's, so it only waits to be confirmed."""


class Value(NamedTuple):
    """A mark whose label is settled, and whose words have passed that label's check."""

    label: str
    text: str
    mark: Mark
    sure: float
    answers: bool = False
    """Whether an earlier turn says what it is."""


def marked_values(
    marks: Sequence[Mark], text: str, at: datetime, language: str, dialogue: Dialogue
) -> list[Value]:
    expected, values = expected_labels(dialogue), []
    for mark in _joined(marks, text):
        if mark.label not in VALUES or mark.label == "detail":
            continue
        if _is_retyped(text[mark.start : mark.end], mark, dialogue):
            mark = mark.model_copy(update={"fix": 1, "bare": 1, "stance": "yes", "stance_sure": 1})
        if mark.label in CODES and last_digits(mark, marks, text):
            mark = mark.model_copy(update={"stance": "yes", "stance_sure": 1})
        if mark.label in IDS and "username" in expected and text[mark.start : mark.end].islower():
            mark = mark.model_copy(update={"label": "username"})
        beside = {each.label for each in marks if each is not mark and each.other < 0.5}
        for label, sure, answers in _readings(mark, expected, beside, dialogue):
            if label.startswith(ANOTHERS):
                expected = [each for each in expected if each != label]
                label, mark = mark.label, mark.model_copy(update={"other": 1})
            start, end = trimmed(text, mark.start, mark.end, label)
            value = value_of(label, text[start:end], at, language)
            if label == "age" and re.search(r"\d[,.]\Z", text[:start]):
                break  # It is a height or a price.
            if value and not _is_a_part(value, label, mark, dialogue):
                cut = mark.model_copy(update={"start": start, "end": end})
                values.append(Value(label, value, cut, sure, answers))
                if label in CODES and label in expected:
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
    if {last.label, mark.label} <= CODES and not any(map(str.isdigit, one + other)):
        return bool(_PAUSE.fullmatch(gap)) and mark.fix < 0.5 and min(len(one), len(other)) < NEXT
    if last.label != mark.label or {*one.split()} & {*other.split()}:
        return False
    return gap in _GAPS.get(mark.label, ())


def _is_a_part(value: str, label: str, mark: Mark, dialogue: Dialogue) -> bool:
    """As in "sorry, it ends in 602", which gives no whole number."""
    last, given, _ = dialogue.get(GIVEN, ["", "", 0])
    return mark.fix >= 0.5 and mark.bare >= 0.5 and label == last and len(value) < len(given) - 2


def _is_retyped(words: str, mark: Mark, dialogue: Dialogue) -> bool:
    """Whether it is the number last given, sent again with a digit or two put right."""
    last, now = (re.sub(r"\W", "", each).upper() for each in (dialogue.get(GIVEN, "  ")[1], words))
    is_offered = mark.fix >= 0.25 or (mark.bare >= 0.5 and mark.stance == "yes")
    if not is_offered or not 5 < len(now) == len(last):
        return False
    differing = [n for n in range(len(now)) if now[n] != last[n]]
    # The next order of a series differs in its last digit too.
    return len(differing) in (1, 2) and (mark.fix >= 0.2 or sorted(now) == sorted(last))


def _readings(
    mark: Mark, expected: Sequence[str], beside: set[str], dialogue: Dialogue
) -> Iterator[tuple[str, float, bool]]:
    """The labels that it may have here, the likeliest first, and whether each is an answer."""
    is_bare = mark.bare >= 0.5
    if ANOTHERS + mark.label in expected and mark.label not in expected and mark.bare >= 0.2:
        yield ANOTHERS + mark.label, mark.found, True
        return
    last = dialogue.get(GIVEN, [""])[0]
    if not is_bare and mark.label not in expected:
        # Customers use one word for an order and its parcel.
        is_either = {mark.label, *mark.also[:1]} == {"order_id", "tracking_id"}
        sure = mark.found if is_either or (mark.fix >= 0.5 and mark.label == last) else mark.sure
        is_led_to = beside & _GO_WITH.get(mark.label, set())
        yield mark.label, sure * (1 if is_led_to else 1 - mark.bare / 2), False
        return
    is_a_fix = mark.fix >= 0.5 or (mark.fix >= 0.2 and mark.label == last not in CODES)
    wanted = [last, *expected] if is_a_fix else expected
    possible = [mark.label, *mark.also]
    if CODES.intersection(possible[:2]):
        possible += (label for label in wanted if label in CODES)
    ids = [label for label in wanted if label in IDS]
    if is_bare and mark.label in ids:
        possible.insert(0, ids[0])  # Ids look alike, and are given in the order asked for.
    for label in dict.fromkeys(possible):
        if label in wanted:
            yield label, mark.found, True
    if ANOTHERS in expected:
        yield ANOTHERS + mark.label, mark.sure, True
    elif not open_question(dialogue).about_others:
        is_asked = ANYTHING in expected or mark.fix >= 0.2 or mark.label == last
        is_telling = mark.label in _TELLING and mark.sure >= 0.9
        # A name after an id may be anybody's, unless both answer one question.
        leads = beside | {last} if mark.label != "name" else beside if is_asked else set()
        is_led_to = leads & _GO_WITH.get(mark.label, set())
        if is_led_to or mark.label == "email" or (is_asked and is_telling):
            yield mark.label, mark.sure, True
        elif mark.label == "address" and mark.end - mark.start > _SHORTEST_UNASKED:
            yield mark.label, mark.sure * _UNASKED, False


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


def last_digits(code: Claim | Mark, marks: Sequence[Mark], text: str) -> tuple[str, int] | None:
    """As in "555 0142, no, 0124": the digits that are given again, and where they end."""
    whole = _in_digits(text[code.start : code.end])
    for mark in (m for m in marks if m.fix >= 0.5 and 0 <= m.start - code.end <= NEXT):
        digits = _in_digits(text[mark.start : mark.end].strip(" .,"))
        if digits.isdigit() and len(digits) < len(whole) - 2:
            return digits, mark.end
    return None


def _in_digits(words: str) -> str:
    """A few digits that are read out are too few for the zones to have written them."""
    return next((each.digits for each in number_words(words)), words)


def overlap(one: Claim | Entity | Mark, other: Claim | Mark) -> bool:
    return one.start < other.end and other.start < one.end
