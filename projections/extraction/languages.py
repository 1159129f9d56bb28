"""The languages in use, and their tables joined into patterns."""

from collections.abc import Callable

from afterlog.projections.extraction.chinese import CHINESE
from afterlog.projections.extraction.english import ENGLISH
from afterlog.projections.extraction.patterns import compiled
from afterlog.projections.extraction.table_forms import Language

LANGUAGES = (CHINESE, ENGLISH)


def in_any_language(entry: Callable[[Language], str | None]) -> str:
    """One group that matches the entry of each table that has it."""
    return "(?:" + "|".join(filter(None, map(entry, LANGUAGES))) + ")"


def language_of(folded: str, start: int, end: int) -> Language:
    """The language whose grammar reads this stretch. The last one takes what no other does."""
    if not folded.isascii():
        for language in LANGUAGES:
            if compiled(language.syntax.script).match(folded, start, end):
                return language
    return LANGUAGES[-1]
