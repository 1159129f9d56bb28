"""Finds whom a clause is about, and where a person's name ends."""

from typing import NamedTuple

from afterlog.projections.extraction.model import MEN, WOMEN
from afterlog.projections.extraction.passage import Clause, Passage
from afterlog.projections.extraction.patterns import compiled
from afterlog.projections.extraction.table_forms import ValueWords

# Tells where a person's name ends. Each function returns `start` if none begins there.


_MOST_WORDS = 4


def evident_name_end(passage: Passage, words: ValueWords, start: int, end: int) -> int:
    """Where only its look says that it is a name."""
    match = compiled(words.evident_name).match(passage.cased, start, end)
    if not match:
        return start
    parts = passage.folded[start : match.end()].split(" ")
    # "Will Smith" is a name, "Very Upset" is none, and "Mia Thanks" ends early.
    while parts and parts[-1] in words.common and not _may_be_name(parts[-1], parts, words):
        parts.pop()
    if not parts or (parts[0] in words.common and not _may_be_name(parts[0], parts, words)):
        return start
    return start + len(" ".join(parts))


def _may_be_name(word: str, parts: list[str], words: ValueWords) -> bool:
    return word in words.also_names and not words.common.issuperset(parts)


def _case(written: str) -> tuple[bool, bool]:
    return written.islower(), written.isupper() and len(written) > 2


def name_end(passage: Passage, words: ValueWords, start: int, end: int) -> int:
    """Where the wording says that a name follows, so that it may be written any way."""
    folded = passage.folded
    stop = position = start
    for _ in range(_MOST_WORDS):
        word = compiled(words.name_word).match(folded, position, end)
        if not word:
            break
        capital = passage.text[position].isupper()
        if word[0] in words.common and not (word[0] in words.also_names and capital):
            break
        if stop > start and _case(passage.text[slice(*word.span())]) != _case(
            passage.text[start:stop]
        ):
            # A change of case ends it, but for a last word typed in haste: "Mia berg".
            hasty = word.end() == end and passage.text[position:end].islower()
            return end if hasty else max(stop, evident_name_end(passage, words, start, end))
        stop, position = word.end(), word.end() + 1
        if folded[stop:position] != " ":
            break
    return stop


USER = "user"
_MEMORY = 160
"""How far back, in characters, a pronoun reaches."""
_NEVER_MEANT = {"he": WOMEN, "she": MEN}


class Subject(NamedTuple):
    about: str
    """Empty for someone who cannot be told."""
    end: int
    """Where the predicate may start."""
    role: str = ""
    owner: str = USER
    """Whose relative it is."""
    possessive: bool = False
    """Whether one of their attributes comes next: "my (name is)"."""
    named: bool = False
    """Known only by what looks like a name, and so perhaps no person at all."""


def find_subject(passage: Passage, clause: Clause, start: int, other: Subject) -> Subject | None:
    """`other` is the third person last spoken of."""
    people, folded = clause.language.people, passage.folded
    speaker = compiled(people.speaker).match(folded, start, clause.end)
    if my := compiled(people.my).match(folded, start, clause.end):
        if relative := _relative(passage, clause, my.end(), USER):
            return relative
        if not speaker or speaker.end() < my.end():
            return Subject(USER, my.end(), possessive=True)
    if speaker:
        return Subject(USER, speaker.end())
    if pronoun := people.pronouns.match(folded, start, clause.end):
        meant = _antecedent(passage, clause, other, pronoun.end)
        if meant.role in _NEVER_MEANT.get(pronoun.meaning, ()):
            meant = Subject("", pronoun.end)
        return _with_possession(passage, clause, meant)
    if compiled(people.unmarked).match(folded, start, clause.end):
        return _relative(passage, clause, start, USER)
    return None


def named_subjects(passage: Passage, clause: Clause, start: int) -> list[Subject]:
    """Without spaces a name may end in several places, so the shortest comes first."""
    words = clause.language.values
    end = evident_name_end(passage, words, start, clause.end)
    if end == start:
        return []
    ends = [end]
    if not passage.text[start:end].isascii() and end - start > 2:
        ends.insert(0, end - 1)
    return [
        _with_possession(passage, clause, Subject(passage.text[start:stop], stop, named=True))
        for stop in ends
        if stop == end or evident_name_end(passage, words, start, stop) == stop
    ]


def _relative(passage: Passage, clause: Clause, start: int, owner: str) -> Subject | None:
    people = clause.language.people
    role = people.roles.match(passage.folded, start, clause.end)
    if not role:
        return None
    about = role.meaning if owner == USER else ""
    subject = Subject(about, role.end, role.meaning, owner)
    if name := name_beside(passage, clause, role.end):
        subject = subject._replace(about=passage.text[slice(*name)], end=name[1])
    return _with_possession(passage, clause, subject)


def name_beside(passage: Passage, clause: Clause, after: int) -> tuple[int, int] | None:
    """As in "my sister Mia"."""
    gap = compiled(clause.language.people.beside).match(passage.folded, after, clause.end)
    if not gap:
        return None
    end = evident_name_end(passage, clause.language.values, gap.end(), clause.end)
    return (gap.end(), end) if end > gap.end() else None


def _with_possession(passage: Passage, clause: Clause, subject: Subject) -> Subject:
    of = compiled(clause.language.people.of).match(passage.folded, subject.end, clause.end)
    if not of:
        return subject
    relative = _relative(passage, clause, of.end(), subject.about)
    return relative or subject._replace(end=of.end(), possessive=True)


def follows_a_role(passage: Passage, clause: Clause, start: int) -> bool:
    roles = clause.language.people.roles
    return roles.search(passage.folded, max(0, start - _MEMORY), start) is not None


def _antecedent(passage: Passage, clause: Clause, other: Subject, end: int) -> Subject:
    start = max(0, clause.opening - _MEMORY)
    roles = clause.language.people.roles.find_all(passage.folded, start, clause.opening)
    mentioned = {role.meaning for role in roles if role.start >= other.end}
    if not mentioned or mentioned == {other.role}:
        return other._replace(end=end, possessive=False)
    role = mentioned.pop() if len(mentioned) == 1 else ""
    return Subject(role, end, role)
