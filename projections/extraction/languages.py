"""The languages in use, and their tables joined into patterns."""

from collections.abc import Callable

from afterlog.projections.extraction.chinese import CHINESE
from afterlog.projections.extraction.english import ENGLISH
from afterlog.projections.extraction.language import Language

LANGUAGES = (CHINESE, ENGLISH)


def in_any_language(entry: Callable[[Language], str | None]) -> str:
    """One group that matches the entry of each table that has it."""
    return "(?:" + "|".join(filter(None, map(entry, LANGUAGES))) + ")"
