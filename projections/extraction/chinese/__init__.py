"""Chinese wording."""

from afterlog.projections.extraction.chinese.dealings import DEALINGS
from afterlog.projections.extraction.chinese.identifiers import GRAMMAR, IDENTIFIERS
from afterlog.projections.extraction.chinese.intents import INTENTS
from afterlog.projections.extraction.chinese.people import PEOPLE
from afterlog.projections.extraction.chinese.predicates import PREDICATES
from afterlog.projections.extraction.chinese.syntax import SYNTAX
from afterlog.projections.extraction.chinese.things import THINGS
from afterlog.projections.extraction.chinese.values import VALUES
from afterlog.projections.extraction.tables.language import Language

CHINESE = Language(
    GRAMMAR, IDENTIFIERS, SYNTAX, PEOPLE, PREDICATES, VALUES, THINGS, DEALINGS, INTENTS
)
