"""The words that name a type of identifier, in a turn or in the agent's open question."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from afterlog.projections.extraction.identifiers.candidates import (
    CONTACTS,
    IDS,
    Candidate,
    fits,
    is_distinctive,
)
from afterlog.projections.extraction.languages import LANGUAGES, in_any_language
from afterlog.projections.extraction.model import Dialogue, carrying


class Label(NamedTuple):
    kind: str
    certain: bool
    """A name such as "order number", rather than a mention such as "order"."""
    start: int
    end: int


def _groups(prefix: str, tables: Sequence[Mapping[str, str]]) -> str:
    kinds = dict.fromkeys(kind for table in tables for kind in table)
    return "|".join(
        f"(?P<{prefix}_{kind}>{'|'.join(table[kind] for table in tables if kind in table)})"
        for kind in kinds
    )


def _whole_words(pattern: str) -> re.Pattern[str]:
    """Only Latin letters need a boundary: Chinese has none, and runs straight into them."""
    edge = r"(?:(?<![a-z])|(?![a-z]))"
    return re.compile(rf"(?:(?<![a-z])(?=[a-z])|(?=[^\x00-\x7f]))(?:{pattern}){edge}")


_NAMES = _groups("name", [language.identifiers.names for language in LANGUAGES])
_MENTIONS = _groups("mention", [language.identifiers.mentions for language in LANGUAGES])
_NAME = _whole_words(_NAMES)
_LABEL = _whole_words(f"{_NAMES}|{_MENTIONS}")

COPULA = in_any_language(lambda language: language.grammar.copula)
_FILLER = in_any_language(lambda language: language.grammar.filler)
# Words come first: the patterns built on this never backtrack, and "'s" opens with a quote.
LINK = rf"{COPULA}|{_FILLER}|[\s:=#,.?\"'(\[*`>【「—-]"
_DIRECT = re.compile(rf"(?:{LINK}){{0,16}}+")
_SENTENCE_END = re.compile(r"[.?!。]\s")
# "The order number from the receipt is …"
_DISTANT = re.compile(
    rf"[^.?!。;\n]{{0,60}}(?:{COPULA}|:)(?<!\bto)(?<!\bat)(?<!\bon)[ :#\"]{{0,4}}"
)
NAMED_AFTER = re.compile(in_any_language(lambda language: language.identifiers.named_after))
_NUMBER_WORD = in_any_language(lambda language: language.identifiers.numbered)
_NUMBERED = re.compile(rf"[^\n]{{0,40}}{_NUMBER_WORD}(?:{LINK}){{0,6}}+")
_ROUND_OR_YEAR = re.compile(r"\d\d00|(?:19|20)\d\d")
REACH = 96


def find_names(folded: str) -> list[Label]:
    return [_label(match) for match in _NAME.finditer(folded)]


def labels_between(folded: str, start: int, end: int) -> list[Label]:
    return [_label(match) for match in _LABEL.finditer(folded, max(start, end - REACH), end)]


def _label(match: re.Match[str]) -> Label:
    strength, _, kind = (match.lastgroup or "").partition("_")
    return Label(kind, strength == "name", *match.span())


def label_before(folded: str, candidate: Candidate, unused: Sequence[Label]) -> Label | None:
    """The label that names the value, among those before it that have named no other."""
    nearby = [label for label in unused[-3:] if candidate.start - label.end <= REACH]
    if not nearby:
        return None
    name = next((label for label in reversed(nearby) if label.certain), None)
    last = nearby[-1]
    direct = _names_directly(folded, last, candidate)
    # In "the tracking number for my order is …", the order only says which one is meant.
    qualifies = not last.certain and folded[last.end : candidate.start].strip(" #")
    if name and (qualifies or not direct) and _names_from_afar(folded, name, candidate):
        return name
    return last if direct or _numbers(folded, last, candidate) else None


def _numbers(folded: str, label: Label, candidate: Candidate) -> bool:
    """As in "I opened a ticket yesterday, it's #4471"."""
    return (
        label.kind in IDS
        and candidate.shape == "code"
        and len(candidate.text) >= 4
        and _NUMBERED.fullmatch(folded, label.end, candidate.start) is not None
    )


def _names_directly(folded: str, label: Label, candidate: Candidate) -> bool:
    gap = folded[label.end : candidate.start]
    if not fits(candidate, label.kind) or not _DIRECT.fullmatch(gap):
        return False
    if label.certain and label.kind in IDS:
        return len(candidate.text) >= 3 or "#" in folded[label.end - 1 : candidate.start]
    if label.certain:
        return True
    if _SENTENCE_END.search(gap.replace("no. ", "")):
        return False
    if label.kind in IDS and candidate.shape == "dialled":
        return not gap.strip(" #:")
    if len(gap) <= 1 and len(candidate.text) == 4 and candidate.text.isdigit():
        return not _ROUND_OR_YEAR.fullmatch(candidate.text)
    return label.kind not in IDS or "#" in gap or is_distinctive(candidate)


def _names_from_afar(folded: str, label: Label, candidate: Candidate) -> bool:
    if label.kind in IDS and candidate.shape == "dialled":
        return False
    return (
        fits(candidate, label.kind)
        and is_distinctive(candidate)
        and _DISTANT.fullmatch(folded, label.end, candidate.start) is not None
    )


def label_after(folded: str, candidate: Candidate) -> Label | None:
    """As in "… is my order number"."""
    link = NAMED_AFTER.match(folded, candidate.end)
    match = link and _LABEL.search(folded, link.end(), link.end() + 32)
    if not link or not match or len(folded[link.end() : match.start()].split()) > 1:
        return None
    label = _label(match)
    return label if fits(candidate, label.kind) and is_distinctive(candidate) else None


_KEY = "asked"
_PATIENCE = 6
"""Turns that a question stays open for, so that "one moment" and "take your time" do not end it."""
_TAIL = 600
_POSSESSIVE = len("'s ")

_REQUEST = re.compile(in_any_language(lambda language: language.grammar.request))
THIRD_PARTY = re.compile(in_any_language(lambda language: language.grammar.third_party))
_HINT = re.compile(in_any_language(lambda language: language.identifiers.hint))
_QUESTION_END = re.compile(r"[?!。]|(?<!\bno)\.(?:\s|$)")
_UNFINISHED = re.compile(rf"(?:{COPULA}|[:：#])\Z")
_OFFER = re.compile(in_any_language(lambda language: language.identifiers.offer))
_ONLY_LINKS = re.compile(rf"(?:{LINK}){{0,8}}+")
_VALUE_FOLLOWS = re.compile(rf"(?:{LINK}){{0,8}}+[a-z.+_-]{{0,40}}(?:\d(?![.)] )|@)")


class Question(NamedTuple):
    kinds: tuple[str, ...] = ()
    """What is still wanted, in the order asked."""
    about_others: bool = False
    """Whether the contact details wanted are someone else's."""
    age: int = 0
    replied: bool = False
    answered: str = ""
    """The type of id last given, which a second one or a correction would share."""

    @property
    def is_open(self) -> bool:
        return bool(self.kinds or self.answered)


_NONE = Question()


def open_question(dialogue: Dialogue) -> Question:
    stored = dialogue.get(_KEY)
    return Question(**stored | {"kinds": tuple(stored["kinds"])}) if stored else _NONE


def with_question(dialogue: Dialogue, question: Question) -> Dialogue:
    if question.is_open and question.age <= _PATIENCE:
        return carrying(dialogue, _KEY, question._asdict() | {"kinds": list(question.kinds)})
    return carrying(dialogue, _KEY, None)


def after_agent(question: Question, folded: str) -> Question:
    tail = folded[-_TAIL:]
    asked = _asked_in(tail) if _HINT.search(tail) else _NONE
    if asked.kinds:
        # An agent may spread one request over several messages.
        earlier = () if question.replied else question.kinds
        return asked._replace(kinds=tuple(dict.fromkeys(asked.kinds + earlier)))
    if not question.is_open or (question.replied and "?" in folded):
        return _NONE
    return question._replace(age=question.age + 1)


def after_user(question: Question, folded: str, given: Sequence[str]) -> Question:
    """`given` are the types of the values in the user's turn."""
    if not given and (announced := _announced(folded[-48:].rstrip())):
        return Question(tuple(dict.fromkeys((announced, *question.kinds))), replied=True)
    if not question.is_open:
        return question
    return question._replace(
        kinds=tuple(kind for kind in question.kinds if kind not in given),
        age=0 if given else question.age + 1,
        replied=True,
        answered=next((kind for kind in reversed(given) if kind in IDS), question.answered),
    )


def _announced(folded: str) -> str | None:
    """People send "my order number is" or "I have the order number", and then the number."""
    if not _HINT.search(folded):
        return None
    names = find_names(folded)
    if not names or names[-1].kind not in IDS or not _ONLY_LINKS.fullmatch(folded, names[-1].end):
        return None
    name = names[-1]
    offered = _OFFER.search(folded, max(0, name.start - 20), name.start)
    return name.kind if offered or _UNFINISHED.search(folded, name.end - 1) else None


def _asked_in(folded: str) -> Question:
    kinds: list[str] = []
    about_others = False
    names = find_names(folded)
    for name in names:
        if _VALUE_FOLLOWS.match(folded, name.end) and "?" not in folded[name.end : name.end + 2]:
            continue
        lead = _QUESTION_END.split(folded[: name.start])[-1]
        stop = _QUESTION_END.search(folded, name.end)
        sentence = lead + folded[name.start : stop.end() if stop else None]
        # A bare list of names is a request too.
        is_prompt = len(sentence) <= sum(each.end - each.start + 12 for each in names)
        if is_prompt or sentence.endswith("?") or _REQUEST.search(sentence):
            kinds.append(name.kind)
            about_others |= name.kind in CONTACTS and _is_about_others(folded, name)
    return Question(tuple(kinds), about_others)


def _is_about_others(folded: str, name: Label) -> bool:
    """As in "the recipient's phone", but not "for the courier, your phone"."""
    start = max(0, name.start - 24)
    for other in THIRD_PARTY.finditer(folded, start, name.end):
        if name.start - other.end() <= _POSSESSIVE and "," not in folded[other.end() : name.start]:
            return True
    return False


CONFIDENCE = {"labelled": 0.98, "shape": 0.95, "listed": 0.9, "answer": 0.9, "guess": 0.6}
"""By the rule that settled it."""


class Found(NamedTuple):
    candidate: Candidate
    kind: str
    rule: str
    label: Label | None = None
