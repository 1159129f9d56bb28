"""English wording."""

from afterlog.projections.extraction.english.dealings import DEALINGS
from afterlog.projections.extraction.english.identifiers import GRAMMAR, IDENTIFIERS
from afterlog.projections.extraction.english.intents import INTENTS
from afterlog.projections.extraction.english.people import PEOPLE
from afterlog.projections.extraction.english.predicates import PREDICATES
from afterlog.projections.extraction.english.syntax import SYNTAX
from afterlog.projections.extraction.english.things import THINGS
from afterlog.projections.extraction.english.values import VALUES
from afterlog.projections.extraction.tables.language import Language

ENGLISH = Language(
    GRAMMAR, IDENTIFIERS, SYNTAX, PEOPLE, PREDICATES, VALUES, THINGS, DEALINGS, INTENTS
)
