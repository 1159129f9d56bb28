"""The agent's open question, carried from turn to turn until it is answered or goes stale."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from afterlog.projections.extraction.folding import fold
from afterlog.projections.extraction.identifiers.candidates import CONTACTS
from afterlog.projections.extraction.identifiers.labels import LINK, find_names
from afterlog.projections.extraction.languages import in_any_language
from afterlog.projections.extraction.model import Dialogue

_KEY = "asked"
_PATIENCE = 6
"""Turns that a question stays open for, so that "one moment" and "take your time" do not end it."""
_TAIL = 600

_REQUEST = re.compile(in_any_language(lambda language: language.grammar.request))
_THIRD_PARTY = re.compile(in_any_language(lambda language: language.grammar.third_party))
_HINT = re.compile(in_any_language(lambda language: language.identifiers.hint))
_SENTENCE_END = re.compile(r"[?!。]|(?<!\bno)\.(?:\s|$)")
_VALUE_FOLLOWS = re.compile(rf"(?:{LINK}){{0,8}}+[\w.+-]{{0,40}}[\d@]", re.ASCII)


class Question(NamedTuple):
    kinds: tuple[str, ...] = ()
    """What is still wanted, in the order asked."""
    about_others: bool = False
    """Whether the contact details wanted are someone else's."""
    age: int = 0
    replied: bool = False


_NONE = Question()


def open_question(dialogue: Dialogue) -> Question:
    stored = dialogue.get(_KEY)
    if not stored:
        return _NONE
    return Question(
        tuple(stored["kinds"]), stored["about_others"], stored["age"], stored["replied"]
    )


def with_question(dialogue: Dialogue, question: Question) -> Dialogue:
    if question.kinds and question.age <= _PATIENCE:
        return dialogue | {_KEY: question._asdict() | {"kinds": list(question.kinds)}}
    if _KEY in dialogue:
        return {key: value for key, value in dialogue.items() if key != _KEY}
    return dialogue


def after_agent(question: Question, text: str) -> Question:
    # Lower-casing is enough for the hint, and much cheaper than folding.
    asked = _asked_in(fold(text[-_TAIL:])) if _HINT.search(text[-_TAIL:].lower()) else _NONE
    if asked.kinds:
        # An agent may spread one request over several messages.
        earlier = () if question.replied else question.kinds
        return asked._replace(kinds=tuple(dict.fromkeys(asked.kinds + earlier)))
    if not question.kinds or (question.replied and ("?" in text or "？" in text)):
        return _NONE
    return Question(question.kinds, question.about_others, question.age + 1, question.replied)


def after_user(question: Question, answered: Iterable[str]) -> Question:
    if not question.kinds:
        return question
    given = set(answered)
    left = tuple(kind for kind in question.kinds if kind not in given)
    return Question(left, question.about_others, 0 if given else question.age + 1, replied=True)


def _asked_in(folded: str) -> Question:
    kinds: list[str] = []
    about_others = False
    for name in find_names(folded):
        if _VALUE_FOLLOWS.match(folded, name.end) and "?" not in folded[name.end : name.end + 2]:
            continue
        lead = _SENTENCE_END.split(folded[: name.start])[-1]
        stop = _SENTENCE_END.search(folded, name.end)
        sentence = lead + folded[name.start : stop.end() if stop else None]
        is_prompt = len(sentence) - (name.end - name.start) <= 12
        if is_prompt or sentence.endswith("?") or _REQUEST.search(sentence):
            kinds.append(name.kind)
            about_others |= name.kind in CONTACTS and bool(_THIRD_PARTY.search(lead[-24:]))
    return Question(tuple(kinds), about_others)
