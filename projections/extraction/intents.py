"""The default intents: what a customer has come to a support desk for."""

from collections.abc import Callable

from afterlog.projections.extraction.languages import LANGUAGES, language_of
from afterlog.projections.extraction.model import Intent
from afterlog.projections.extraction.patterns import compiled

IntentFinder = Callable[[str], Intent | None]
"""Is given the text of a user's turn. It must be pure."""

INTENTS = tuple(dict.fromkeys(name for each in LANGUAGES for name, _ in each.intents.rows))

_READ = 1000
"""People say what they want near the start."""
_DENIAL_REACH = 40


def support_intent(folded: str) -> Intent | None:
    end = min(len(folded), _READ)
    language = language_of(folded, 0, end)
    wanted = [
        hit
        for hit in language.intents.find_all(folded, 0, end)
        if not compiled(language.syntax.denial).search(
            folded, max(0, hit.start - _DENIAL_REACH), hit.start
        )
    ]
    if not wanted:
        return None
    best = min(wanted, key=lambda hit: hit.row)
    alone = all(hit.meaning == best.meaning for hit in wanted)
    return Intent(best.meaning, best.start, best.end, 0.85 if alone else 0.7)
