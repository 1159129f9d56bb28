"""All the tables of one language."""

from dataclasses import dataclass

from afterlog.projections.extraction.patterns import Table
from afterlog.projections.extraction.tables.dealings import DealingWords, ThingWords
from afterlog.projections.extraction.tables.identifiers import Grammar, IdentifierWords
from afterlog.projections.extraction.tables.statements import People, Predicates, ValueWords
from afterlog.projections.extraction.tables.syntax import Syntax


@dataclass(frozen=True, slots=True)
class Language:
    grammar: Grammar
    identifiers: IdentifierWords
    syntax: Syntax
    people: People
    predicates: Predicates
    values: ValueWords
    things: ThingWords
    dealings: DealingWords
    intents: Table[str]
    """The more telling an intent, the earlier its row."""
