"""How much of a text one telling word gives away."""

import re

from afterlog.services.sensitive.classes import Place

_REACH = 200
_MINE = "mis?|yo|meine?|ich|mon|ma|mes|je|j'ai|(?:o )?meu|(?:a )?minha|eu"
_OPENS = (
    r"(?:i|i'm|i've|we|you|he|she|it|it's|they|my|our|your|the|this|there|please|can|could|would"
    r"|will|do|does|is|are|what|where|when|how|why|thanks|thank|let"
    rf"|{_MINE}|quiero|quisiera|necesito|gracias|bitte|konnen|danke|merci|pouvez|quero|preciso)\b"
)
_BREAK = (
    rf"[!?;\n。\"]|\.(?=\s|$)|,? (?:but|because|however|pero|porque|aber|weil|parce que)\b"
    rf"|, (?:so|mais|mas)\b|,? (?:and|so)(?= {_OPENS})|,? (?:y|und|et|e)(?= (?:{_MINE})\b)|[¿¡]"
    r"|(?<=[^\x00-\x7f])[, ](?=[^\x00-\x7f])|,(?=[^\x00-\x7f])|但是|所以"
    r"|(?<=[すた]が|ので)、"
)
_BEFORE = re.compile(rf"{_BREAK}|,(?!\d)")
# After the word, a comma may only part the items of a list.
_AFTER = re.compile(rf"{_BREAK}|,(?= ?{_OPENS})")


def clause_around(folded: str, start: int, end: int) -> Place:
    first = max(start - _REACH, 0)
    first = max(
        (found.end() for found in _BEFORE.finditer(folded, first, start + 1)), default=first
    )
    after = _AFTER.search(folded, end, end + _REACH)
    first = min(first, start)
    first += len(folded[first:start]) - len(folded[first:start].lstrip())
    return first, after.start() if after else min(end + _REACH, len(folded))
