"""Reads the statements of a user's turn, clause by clause."""

from collections.abc import Generator, Iterator
from copy import copy

from afterlog.projections.extraction.clauses import Clause, cuts
from afterlog.projections.extraction.model import Claim
from afterlog.projections.extraction.passage import Passage
from afterlog.projections.extraction.patterns import compiled
from afterlog.projections.extraction.statements.claims import claims_of
from afterlog.projections.extraction.statements.predicates import (
    Predication,
    complete,
    read_predicate,
)
from afterlog.projections.extraction.statements.relations import read_parting, read_relations
from afterlog.projections.extraction.statements.subjects import (
    USER,
    Subject,
    find_subject,
    follows_a_role,
    named_subjects,
)
from afterlog.projections.extraction.tables.syntax import Cue, Mood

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
                or said.kind != "constraint"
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
