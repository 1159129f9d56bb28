"""What other parts may ask of the rules' grammar, about any text."""

from afterlog.projections.extraction.clauses import split_clauses
from afterlog.projections.extraction.folding import fold
from afterlog.projections.extraction.languages import LANGUAGES
from afterlog.projections.extraction.patterns import compiled
from afterlog.projections.extraction.tables.syntax import Mood


def roles_in(text: str) -> set[str]:
    """The canonical roles that the text mentions: "my mum" and 妈妈 are both `mother`."""
    folded = fold(text)
    return {
        role.meaning
        for language in LANGUAGES
        for role in language.people.roles.find_all(folded, 0, len(folded))
    }


def is_asserted(text: str, start: int, end: int) -> bool:
    """Whether the span is stated or ordered, and not asked, supposed, reported or denied."""
    folded = fold(text)
    for clause in split_clauses(folded):
        if clause.opening < end and start < clause.end:
            denial = compiled(clause.language.syntax.denial)
            return clause.mood is Mood.STATED and not denial.search(folded, clause.opening, start)
    return False


def is_a_relatives(text: str, place: int) -> bool:
    """Whether the clause names a relative before this place, as "my wife is on" does."""
    folded = fold(text)
    clause = next((each for each in split_clauses(folded) if place < each.end), None)
    return bool(clause and roles_in(text[clause.opening : place]))
