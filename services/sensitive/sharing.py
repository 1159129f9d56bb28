"""Keeps what is withheld from being copied to shared memory, where nothing says what it is."""

from afterlog.projections.rows import Statement
from afterlog.services.caller import Caller
from afterlog.services.retrieval.reads import Reads
from afterlog.services.sensitive.screens import screen_of, screening_of
from afterlog.streams.errors import InvalidInputError


async def refuse_if_sensitive(reads: Reads, statement: Statement, caller: Caller) -> None:
    """Of any class that the tenant withholds, whatever the caller may see."""
    classes = [each for _, each in sorted(reads.screens.classes(caller.tenant).items())]
    if not classes:
        return
    family = await reads.family(statement.subject, caller)
    screened = await screening_of(reads.families, family, screen_of(classes))
    shown = screened.shown(statement) if screened.has(statement) else None
    if not (isinstance(shown, Statement) and shown.text == statement.text):
        raise InvalidInputError(
            "It holds data that is withheld from keys, and a copy would not be. "
            "Give text, the words to share in its place."
        )
