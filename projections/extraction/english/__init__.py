"""English wording."""

from afterlog.projections.extraction.english.actions import DEALINGS, INTENTS, THINGS
from afterlog.projections.extraction.english.identifiers import GRAMMAR, IDENTIFIERS
from afterlog.projections.extraction.english.predicates import PREDICATES
from afterlog.projections.extraction.english.syntax import PEOPLE, SYNTAX, VALUES
from afterlog.projections.extraction.table_forms import Language

ENGLISH = Language(
    GRAMMAR, IDENTIFIERS, SYNTAX, PEOPLE, PREDICATES, VALUES, THINGS, DEALINGS, INTENTS
)
