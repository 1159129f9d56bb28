"""What the marks leave in a session's dialogue: the open question, and the value last given."""

import re
from collections.abc import Sequence

from afterlog.projections.extraction.identifiers.labels import open_question
from afterlog.projections.extraction.labels import IDS, PEOPLE, VALUES, label_of
from afterlog.projections.extraction.model import Claim, Dialogue, carrying
from afterlog.projections.extraction.passage import Passage
from afterlog.projections.extraction.patterns import fold
from afterlog.projections.extraction.statements.rule import wanted_in
from afterlog.streams.events.messages import Mark

SURE = 0.8
EXPECTED = "expected"
"""By label, for how many more of the user's turns the agent's question stays open."""
GIVEN = "given"
"""The label that the user last gave, its value if an id, and for how long it can be corrected."""
ADDRESS = "address"
"""The one that the user last gave, and for how many more turns a part of it can be corrected."""
DIVERTED = "diverted"
"""Whether the agent has since asked something or given a number, which a reply may be about."""
NAMED = "named"
"""Whether the user has given their whole name."""
COMPLAINED = "complained"
"""Whether the user has said what is wrong. What then sounds like a problem is often a remark."""
RELATIVE = "relative"
"""The relative that the user last spoke of, and for how many more turns "she" means them."""
_UNNUMBERED = "unnumbered"
"""Whether the user's last turn told of an order without its number, which may well come next."""
ANYTHING, ANOTHERS = "?", "other"
"""Stand among the expected labels: some question is open, or one about someone else."""
PATIENCE = 2
REFUSED = "refused_channel"
_ASKED_AS = {"account": "account_id"}
CODES = frozenset((*IDS, "phone", "postcode"))
"""Any of these may look like any other."""
_DIGITS = re.compile(r"\d+")
_NOT_ONES_OWN = re.compile(r"(?:\bex[- ]?|'s |\b(?:her|his|their) |前)\Z", re.IGNORECASE)


def note_asked(marks: Sequence[Mark], text: str, dialogue: Dialogue) -> Dialogue:
    """After the agent's turn. Any new question closes those that the user has passed over."""
    asks = [mark for mark in marks if mark.stance == "ask" and mark.label in VALUES]
    own = (mark for mark in asks if mark.other < 0.5 and mark.found >= 0.5)
    asked = {label: PATIENCE for mark in own for label in _asked_for(mark)}
    expected = dialogue.get(EXPECTED, {})
    if asks or "?" in text:
        expected = {label: left for label, left in expected.items() if left == PATIENCE}
        others = {ANOTHERS + mark.label: 1 for mark in asks if mark.other >= 0.5}
        asked |= others | {ANOTHERS if others else ANYTHING: 1}
    if address := dialogue.get(ADDRESS):
        is_diverted = "?" in text or _has_another_number(text, fold(address[0]))
        dialogue = carrying(dialogue, DIVERTED, is_diverted or DIVERTED in dialogue)
    return carrying(dialogue, EXPECTED, expected | asked)


def _has_another_number(text: str, address: str) -> bool:
    """One of the address is known by the characters on either side of it."""
    places = (found.span() for found in _DIGITS.finditer(text))
    sides = ((text[max(start - 3, 0) : end], text[start : end + 3]) for start, end in places)
    return any(before not in address and after not in address for before, after in sides)


def _asked_for(mark: Mark) -> list[str]:
    """In "Its number, please?", only the answer can tell which is meant."""
    is_vague = mark.label in CODES and mark.sure < SURE * mark.found
    rivals = [label for label in mark.also[:1] if is_vague and label in CODES]
    return [] if mark.label == "detail" else [mark.label, *rivals]


def expected_labels(dialogue: Dialogue) -> list[str]:
    question = open_question(dialogue)
    kinds = () if question.about_others else (_ASKED_AS.get(k, k) for k in question.kinds)
    marked = list(dialogue.get(EXPECTED, ()))
    ruled = (each for each in (*kinds, *wanted_in(dialogue)) if ANOTHERS + each not in marked)
    # The model tells a booking's reference from an order's, which the rules do not.
    known = {"account_id", "order_id"} if {"booking_id", "loyalty_id"} & {*marked} else set()
    expected = list(dict.fromkeys((*marked, *(each for each in ruled if each not in known))))
    return expected + ["order_id"] * (_UNNUMBERED in dialogue and not {*IDS} & {*expected})


def is_a_relative(mark: Mark, passage: Passage) -> bool:
    """Of the speaker's, which an ex-wife and a friend's sister are not."""
    is_sure = mark.label in PEOPLE and mark.sure >= 0.7 and mark.other < 0.5
    return is_sure and not _NOT_ONES_OWN.search(passage.text, max(0, mark.start - 7), mark.start)


def note_given(claims: Sequence[Claim], passage: Passage, dialogue: Dialogue) -> Dialogue:
    """After the user's turn."""
    people = {mark.label for mark in passage.marks if is_a_relative(mark, passage)}
    role, left = dialogue.get(RELATIVE, ["", 0])
    if people:
        role, left = (people.pop(), PATIENCE + 2) if len(people) == 1 else ("", 0)
    dialogue = carrying(dialogue, RELATIVE, left > 1 and [role, left - 1])
    # What is lost is as often a suitcase or a card, whose number is no order's.
    told_of = (c.about for c in claims if c.attribute == "status" and c.value != "lost")
    dialogue = carrying(dialogue, _UNNUMBERED, any(each.startswith("thing:") for each in told_of))
    # To refuse one channel leaves the question open.
    own = [c for c in claims if c.about == "user" and not (c.ends or c.attribute == REFUSED)]
    given = {label: c for c in own if (label := label_of(c.attribute)) in VALUES}
    if "problem" in given:
        dialogue = carrying(dialogue, COMPLAINED, True)
    if "name" in given and (" " in given["name"].value or not given["name"].value.isascii()):
        dialogue = carrying(dialogue, NAMED, True)
    address, left = dialogue.get(ADDRESS, ["", 0])
    if "address" in given and not given["address"].unsure:
        address, left = given["address"].value, PATIENCE + 2
    dialogue = carrying(dialogue, ADDRESS, left > 1 and [address, left - 1])
    dialogue = carrying(dialogue, DIVERTED, 1 < left <= PATIENCE + 1 and DIVERTED in dialogue)
    open_ = dialogue.get(EXPECTED, {}).items()
    expected = {label: left - 1 for label, left in open_ if left > 1 and label not in given}
    revisable = [label for label, claim in given.items() if label in IDS or not claim.many]
    last = dialogue.get(GIVEN)
    if revisable:
        numbered = (each for each in revisable if each in (*CODES, "address"))
        label = max(numbered, key=lambda each: given[each].start, default=revisable[-1])
        last = [label, given[label].value if label in IDS else "", PATIENCE + 1]
    elif last:
        last = [*last[:2], last[2] - 1] if last[2] > 1 else None
    return carrying(carrying(dialogue, EXPECTED, expected), GIVEN, last)
