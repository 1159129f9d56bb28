"""The agent's open question, carried from turn to turn until it is answered or goes stale."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from afterlog.projections.extraction.dialogue import carrying
from afterlog.projections.extraction.identifiers.candidates import CONTACTS, IDS
from afterlog.projections.extraction.identifiers.labels import COPULA, LINK, Label, find_names
from afterlog.projections.extraction.languages import in_any_language
from afterlog.projections.extraction.model import Dialogue

_KEY = "asked"
_PATIENCE = 6
"""Turns that a question stays open for, so that "one moment" and "take your time" do not end it."""
_TAIL = 600
_POSSESSIVE = len("'s ")

_REQUEST = re.compile(in_any_language(lambda language: language.grammar.request))
THIRD_PARTY = re.compile(in_any_language(lambda language: language.grammar.third_party))
_HINT = re.compile(in_any_language(lambda language: language.identifiers.hint))
_SENTENCE_END = re.compile(r"[?!。]|(?<!\bno)\.(?:\s|$)")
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
        lead = _SENTENCE_END.split(folded[: name.start])[-1]
        stop = _SENTENCE_END.search(folded, name.end)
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
