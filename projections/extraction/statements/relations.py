"""Finds the names of the speaker's relatives and pets, wherever in a clause they are given."""

from collections.abc import Iterator

from afterlog.projections.extraction.clauses import Clause
from afterlog.projections.extraction.model import Claim
from afterlog.projections.extraction.passage import Passage
from afterlog.projections.extraction.patterns import compiled
from afterlog.projections.extraction.statements.subjects import name_beside, named_subjects
from afterlog.projections.extraction.statements.values import read_values
from afterlog.projections.extraction.tables.syntax import Cue
from afterlog.projections.extraction.vocabulary import described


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
