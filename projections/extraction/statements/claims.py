"""Reads the statements of a user's turn, clause by clause, and makes claims of them."""

from collections.abc import Generator, Iterator
from copy import copy
from dataclasses import replace
from typing import NamedTuple

from afterlog.projections.extraction import quantities
from afterlog.projections.extraction.model import Claim, described
from afterlog.projections.extraction.passage import Clause, Passage, cuts
from afterlog.projections.extraction.patterns import Hit, Table, compiled, word_set
from afterlog.projections.extraction.statements.subjects import (
    USER,
    Subject,
    find_subject,
    follows_a_role,
    name_beside,
    named_subjects,
)
from afterlog.projections.extraction.statements.values import Value, read_values
from afterlog.projections.extraction.table_forms import Cue, Frame, Mood, Predicates
from afterlog.projections.kinds import kind_of

_MOST_MODIFIERS = 7


class Predication(NamedTuple):
    frame: Frame
    values: list[Value]
    cues: int
    end: int


def read_predicate(passage: Passage, clause: Clause, start: int, cues: int) -> Predication | None:
    """Steps over auxiliaries and adverbs, gathering their cues, until a predicate matches."""
    folded, end = passage.folded, clause.end
    predicates, modifiers = clause.language.predicates, clause.language.syntax.modifiers
    for _ in range(_MOST_MODIFIERS):
        for table in _tables(predicates, cues):
            hit = table.match(folded, start, end)
            if hit and (found := complete(passage, clause, hit, cues)):
                return found
        modifier = modifiers.match(folded, start, end)
        if not modifier:
            return None
        # Two denials cancel out: 不是不喜欢, "I don't not like it".
        if modifier.meaning & cues & Cue.NOT:
            return None
        start, cues = modifier.end, cues | modifier.meaning
    return None


def _tables(predicates: Predicates, cues: int) -> tuple[Table[Frame], ...]:
    if cues & Cue.BE:
        return predicates.after_be, predicates.verbs
    return (predicates.after_have, predicates.verbs) if cues & Cue.HAVE else (predicates.verbs,)


def complete(
    passage: Passage, clause: Clause, hit: Hit[Frame] | None, cues: int
) -> Predication | None:
    """Adds the values to a predicate, if it has any."""
    if not hit:
        return None
    frame, language = hit.meaning, clause.language
    start, end = hit.group or (hit.end, clause.end)
    values = read_values(frame.shape, passage, language.values, start, end)
    if not values or (cues & frame.cues & Cue.NOT):
        return None
    end = max(hit.end, values[-1].end)
    if compiled(language.syntax.changed).match(passage.folded, end, clause.end):
        cues |= Cue.CORRECTION
    return Predication(frame, values, cues | frame.cues, end)


_SURE, _OF_A_NAME, _HEDGED = 0.9, 0.85, 0.6
_OF_THE_NAMED = word_set(
    "allergy condition diet avoids likes dislikes home employer job age birthday hobby"
)
"""What is believed of a bare name. "Norvik has a warehouse" is not about a person."""
_DATED = frozenset(("home", "employer", "job", "address", "school", "diet", "owns", "pet"))
"""Attributes for which a date in the clause is the day that they began."""


def claims_of(
    passage: Passage, clause: Clause, subject: Subject, said: Predication
) -> Iterator[Claim]:
    frame, cues = said.frame, said.cues
    denied = bool(cues & Cue.NOT)
    if cues & Cue.UNREAL or (denied and cues & Cue.ENDED):
        return
    attribute = (frame.denied if denied else "") or frame.attribute
    ends = bool(cues & Cue.ENDED) or (denied and not frame.denied)
    about = subject.about
    if attribute == "name" and subject.role:
        about, attribute = subject.owner, subject.role
    elif subject.named and attribute not in _OF_THE_NAMED:
        return
    if not about or not attribute or (ends and cues & Cue.HEDGED):
        return
    for value in said.values:
        claim = Claim(
            attribute,
            value.text,
            value.start,
            value.end,
            rule=f"statement.{attribute}",
            about=about,
            confidence=_confidence(subject, cues),
            ends=ends,
            correction=bool(cues & Cue.CORRECTION),
            valid_from=quantities.past_time(passage, clause) if attribute in _DATED else None,
        )
        claim = described(claim)
        yield claim
        for other in frame.also_ends if ends else ():
            yield described(replace(claim, attribute=other, rule=f"{other}.implied"))
        if attribute in ("diet", "avoids") and not cues & Cue.HEDGED:
            for diet in _diets_ended(claim, clause.language.predicates):
                ending = replace(claim, attribute="diet", value=diet, rule="diet.implied")
                yield described(replace(ending, ends=True))


def _diets_ended(claim: Claim, predicates: Predicates) -> list[str]:
    """A new diet ends those that it rules out, and eating meat again ends them all."""
    diets = predicates.diets
    own = next((spellings for spellings in diets if claim.value in spellings), ())
    if claim.attribute == "avoids":
        ended = diets if claim.ends and claim.value.lower() == predicates.meat else ()
    elif claim.ends:
        ended = (own,)
    else:
        ended = tuple(each for each in diets if own and claim.correction and each != own)
    return [diet for spellings in ended for diet in spellings if diet != claim.value]


def _confidence(subject: Subject, cues: int) -> float:
    if cues & Cue.HEDGED:
        return _HEDGED
    return _OF_A_NAME if subject.named else _SURE


def read_relations(passage: Passage, clause: Clause) -> Iterator[Claim]:
    people, folded = clause.language.people, passage.folded
    for lead in compiled(people.introduced).finditer(folded, clause.start, clause.end):
        role = people.roles.match(folded, lead.end(), clause.end)
        if not role:
            continue
        name = _name_after(passage, clause, role.end) or _name_before(passage, clause, role.start)
        if name and not compiled(people.of).match(folded, role.end, clause.end):
            claim = Claim(
                role.meaning,
                passage.text[slice(*name)],
                *name,
                rule="relation.named",
                confidence=0.9,
                correction=bool(clause.cues & Cue.CORRECTION),
            )
            yield described(claim)


def read_parting(passage: Passage, clause: Clause) -> Iterator[Claim]:
    people, folded = clause.language.people, passage.folded
    parting = compiled(people.parting).match(folded, clause.start, clause.end)
    if parting and (role := people.roles.search(folded, *parting.span())):
        span = parting.span()
        yield described(Claim(role.meaning, "", *span, "relation.ended", confidence=0.9, ends=True))


def _name_after(passage: Passage, clause: Clause, after: int) -> tuple[int, int] | None:
    language = clause.language
    if called := compiled(language.people.called).match(passage.folded, after, clause.end):
        names = read_values("name", passage, language.values, called.end(), clause.end)
        return (names[0].start, names[0].end) if names else None
    return name_beside(passage, clause, after)


def _name_before(passage: Passage, clause: Clause, role: int) -> tuple[int, int] | None:
    """As in "Mia is my sister"."""
    is_my = compiled(clause.language.people.is_my)
    for subject in named_subjects(passage, clause, clause.start):
        if is_my.fullmatch(passage.folded, subject.end, role):
            return clause.start, subject.end
    return None


_SPEAKER = Subject(USER, 0)
_NOBODY = Subject("", 0)
_INHERITED = Cue.BE | Cue.UNREAL | Cue.HEDGED
"""The cues that a predicate shares with the next: "I'm vegan and allergic to nuts"."""


class Speech:
    """Keeps track of the subject, which later clauses leave out or put as a pronoun."""

    def __init__(self, passage: Passage, last_role: str) -> None:
        self._passage = passage
        self._subject: Subject | None = None
        self._cues = Cue.NONE
        self.other = Subject(last_role, 0, last_role)
        """The third person last spoken of."""

    def claims(self) -> Iterator[Claim]:
        for clause in self._passage.clauses:
            if not clause.continues:
                self._subject, self._cues = None, Cue.NONE
            if clause.start == clause.end:
                continue
            if clause.mood not in (Mood.STATED, Mood.ASKED):
                self._subject = None
                continue
            while parts := self._cut(clause):
                head, clause = parts
                yield from self._claims_in(head)
            yield from self._claims_in(clause)

    def _cut(self, clause: Clause) -> tuple[Clause, Clause] | None:
        for head, rest in cuts(self._passage.folded, clause):
            said = next(copy(self)._claims_in(head), None)
            # A constraint with no subject, before a question, may be anyone's.
            if said and (
                clause.mood is Mood.STATED
                or not kind_of(said).is_critical
                or find_subject(self._passage, head, head.start, self.other)
            ):
                return head, rest
        return None

    def _claims_in(self, clause: Clause) -> Iterator[Claim]:
        yield from read_relations(self._passage, clause)
        if clause.mood is Mood.STATED:
            yield from read_parting(self._passage, clause)
            yield from self._read(clause)
        else:
            self._subject = None

    def _read(self, clause: Clause) -> Iterator[Claim]:
        folded, syntax = self._passage.folded, clause.language.syntax
        found = self._statement(clause, clause.start)
        if not found and compiled(syntax.embedding).search(folded, clause.start, clause.end):
            self._subject = _NOBODY
        while found:
            subject, said = found
            self._cues = said.cues & _INHERITED
            yield from claims_of(self._passage, clause, subject, said)
            said = yield from self._sequels(clause, subject, said)
            # People run statements together: "my name is Mia i live in Ghent".
            gap = compiled(syntax.run_on).match(folded, said.end, clause.end)
            found = self._statement(clause, gap.end()) if gap else None

    def _sequels(
        self, clause: Clause, subject: Subject, said: Predication
    ) -> Generator[Claim, None, Predication]:
        """Returns the last thing said."""
        while table := clause.language.predicates.sequels.get(said.frame.attribute):
            hit = table.match(self._passage.folded, said.end, clause.end)
            sequel = complete(self._passage, clause, hit, said.cues)
            if not sequel:
                break
            said = sequel
            yield from claims_of(self._passage, clause, subject, said)
        return said

    def _statement(self, clause: Clause, start: int) -> tuple[Subject, Predication] | None:
        passage = self._passage
        if subject := find_subject(passage, clause, start, self.other):
            self._speak_of(subject)
            said = self._said_of(subject, clause, clause.cues)
            return (subject, said) if said else None
        if self._subject is None or self._subject.about in ("", USER):
            alone = clause.language.predicates.alone.match(passage.folded, start, clause.end)
            said = complete(passage, clause, alone, clause.cues)
            if said and not (said.frame.anyones and follows_a_role(passage, clause, start)):
                self._subject = _SPEAKER
                return _SPEAKER, said
        for subject in named_subjects(passage, clause, start):
            if said := self._said_of(subject, clause, clause.cues):
                self._speak_of(subject)
                return subject, said
        return self._without_subject(clause, start)

    def _without_subject(self, clause: Clause, start: int) -> tuple[Subject, Predication] | None:
        subject = self._subject
        if subject is None and clause.language.people.implied_speaker:
            subject = _SPEAKER
        if subject is None or not subject.about:
            return None
        said = read_predicate(self._passage, clause, start, clause.cues | self._cues)
        if not said or said.frame.attribute == "name":
            # It has a subject that is none of those known, and that one carries on.
            self._subject = _NOBODY
            return None
        return subject, said

    def _speak_of(self, subject: Subject) -> None:
        self._subject, self._cues = subject, Cue.NONE
        if subject.about != USER:
            self.other = subject

    def _said_of(self, subject: Subject, clause: Clause, cues: int) -> Predication | None:
        passage = self._passage
        if not subject.possessive:
            return read_predicate(passage, clause, subject.end, cues)
        hit = clause.language.predicates.owned.match(passage.folded, subject.end, clause.end)
        said = complete(passage, clause, hit, cues)
        if not said:
            self._subject = _NOBODY
        return said
