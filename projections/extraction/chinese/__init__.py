"""Chinese wording."""

from afterlog.projections.extraction.chinese.actions import DEALINGS, INTENTS, THINGS
from afterlog.projections.extraction.chinese.identifiers import GRAMMAR, IDENTIFIERS
from afterlog.projections.extraction.chinese.predicates import PREDICATES
from afterlog.projections.extraction.chinese.syntax import PEOPLE, SYNTAX, VALUES
from afterlog.projections.extraction.table_forms import Language

CHINESE = Language(
    GRAMMAR, IDENTIFIERS, SYNTAX, PEOPLE, PREDICATES, VALUES, THINGS, DEALINGS, INTENTS
)
