"""The claims that the model's values and marks make, by how sure it is of them.

A wrong fact costs more than a missing one, so a doubtful mark gives nothing, or for what matters
most a claim that waits for confirmation.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from afterlog.projections.extraction.labels import IDS, ISSUED, PEOPLE, STATUSES
from afterlog.projections.extraction.learned.dialogue import (
    COMPLAINED,
    EXPECTED,
    GIVEN,
    NAMED,
    REFUSED,
    RELATIVE,
    SURE,
    is_a_relative,
)
from afterlog.projections.extraction.learned.values import CONFIDENCE, NEXT, Value
from afterlog.projections.extraction.marked_values import trimmed, value_of
from afterlog.projections.extraction.model import Claim, Dialogue, described
from afterlog.projections.extraction.order_status import ANOTHER, PREFIXES, about_of, topic_of
from afterlog.projections.extraction.passage import Passage
from afterlog.projections.extraction.patterns import compiled
from afterlog.projections.extraction.table_forms import Mood
from afterlog.projections.kinds import kind_of
from afterlog.streams.events.messages import Mark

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
_UNSURE_CONFIDENCE = 0.6
_ATTRIBUTE = {"channel": "contact_channel"}
_OF_RELATIVES = frozenset(("allergy", "condition", "diet", "avoids", "requires", "likes", "age",
                           "dislikes", "size", "home", "job", "language", "meal", "phone",
                           "birthday"))  # fmt: skip
PLAINLY = 0.98
"""From here on, the model's word that something is asserted holds in a question or a condition."""
_ONLY_STATED = frozenset(("allergy", "condition", "diet", "home", "job", "employer", "age"))
_GOOD_NEWS = ("shipped", "delivered")
"""These end a complaint, and their words are common. Where the rules can, they alone read them."""
_IS_CALLED = re.compile(
    r"(?:name(?: is|'?s)|called|叫|llama|chama(?:-se)?|appelle|nom,? c'est|heißt|名前は) ?\Z"
)
"""Another's name with no such words before it is most often the agent's."""
_YOUNGEST = 13
_ENDED = frozenset((*IDS, "allergy", "condition", "diet", "avoids", "requires", "home", "employer",
                    "job", "address", "phone", "email", "membership", "seat", "meal"))  # fmt: skip
_SENTENCE_END = re.compile(r"[.!?](?:\s|\Z)|[。！？\n]")


def issued(passage: Passage, dialogue: Dialogue) -> Iterator[Claim]:
    """The references that the agent gives the customer, and does not merely read back."""
    for mark in passage.marks:
        if mark.label in ISSUED and mark.stance == "yes" and max(mark.other, mark.bare) < 0.5:
            start, end = trimmed(passage.text, mark.start, mark.end, mark.label)
            value = value_of(mark.label, passage.text[start:end], passage.at, passage.language)
            is_new = value != dialogue.get(GIVEN, "  ")[1]
            if value and is_new and mark.sure * mark.stance_sure >= _SURE_OF_ISSUED:
                said = mark.label, value, start, end, f"reader.{mark.label}"
                yield described(Claim(*said, confidence=CONFIDENCE))


def claims_of(value: Value, passage: Passage, dialogue: Dialogue) -> Iterator[Claim]:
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
    is_named = _IS_CALLED.search(passage.text, max(0, mark.start - NEXT), mark.start)
    if is_unnamed and (label != "name" or answers or is_named):
        role = dialogue.get(RELATIVE, [role])[0]
    if other < 0.5:
        sure *= 1 - other
    elif role and (label == "name" or label in _OF_RELATIVES):
        sure *= other
        attribute, about = (role, about) if label == "name" else (attribute, role)
    else:
        return
    is_a_new_name = mark.fix >= 0.5 and len(text.encode()) > 5
    if attribute == "name" and NAMED in dialogue and not is_a_new_name:
        return  # Once they have said who they are, a name is more often another's or a brand.
    if label in IDS and f"{text.lower()}@" in passage.folded:
        return  # It is a username.
    if _is_unmeant(passage.mood_at(mark.start), label, about, sure):
        return
    rule = "reader.answer" if answers else f"reader.{label}"
    claim = Claim(attribute, text, mark.start, mark.end, rule, about, confidence=CONFIDENCE)
    claim = described(replace(claim, correction=mark.fix >= 0.5))
    is_another = label == "problem" and COMPLAINED in dialogue
    is_sure = sure >= (PLAINLY if is_another else _SURE_OF.get(attribute, _SURE_OF_A_VALUE))
    is_asked_for = answers and label == mark.label and label in dialogue.get(EXPECTED, ())
    if is_asked_for and label != "problem" and RELATIVE not in dialogue:
        is_sure = is_sure or sure >= _SURE_OF_AN_ANSWER
    is_questioned = kind_of(claim).is_critical and sure >= 0.6
    if stance == "yes" and is_sure:
        yield claim
    elif stance == "yes" and sure >= _DOUBTFUL and label in _WORTH_ASKING:
        yield as_unsure(claim)
    elif stance == "no" and is_sure and label == "channel":
        yield described(replace(claim, attribute=REFUSED))
    elif stance == "no" and attribute in _ENDED and (is_sure or is_questioned):
        # The model alone never ends a constraint. It has it confirmed.
        yield replace(claim, ends=True, correction=False, unsure=kind_of(claim).is_critical)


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
    if not person or not is_a_relative(person, passage):
        return ""
    between = passage.text[min(person.end, value.end) : max(person.start, value.start)]
    return person.label if len(_SENTENCE_END.findall(between)) < 2 - (value.label == "name") else ""


def status_claims(passage: Passage, dialogue: Dialogue) -> Iterator[Claim]:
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
        # Between the status and the id, "my other order" says that they do not belong together.
        edges = sorted((mark.end, thing.start)) if thing else (0, 0)
        thing = None if compiled(ANOTHER).search(passage.folded, *edges) else thing
        about = about_of(thing) if thing else topic_of(passage, dialogue).about or "thing:order"
        said = "status", mark.label.replace("_", " "), mark.start, mark.end, "reader.status", about
        yield described(Claim(*said, confidence=CONFIDENCE, correction=mark.fix >= 0.5))
