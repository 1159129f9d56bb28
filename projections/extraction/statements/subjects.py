"""Finds whom a clause is about."""

from typing import NamedTuple

from afterlog.projections.extraction.clauses import Clause
from afterlog.projections.extraction.passage import Passage
from afterlog.projections.extraction.patterns import compiled
from afterlog.projections.extraction.statements.names import evident_name_end
from afterlog.projections.extraction.vocabulary import MEN, WOMEN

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
