"""How much of a text one telling word gives away."""

import re

from afterlog.services.sensitive.classes import Place

_REACH = 200
_OPENS = (
    r"(?:i|i'm|i've|we|you|he|she|it|it's|they|my|our|your|the|this|there|please|can|could|would"
    r"|will|do|does|is|are|what|where|when|how|why|thanks|thank|let)\b"
)
_BREAK = (
    rf"[!?;\n。\"]|\.(?=\s|$)|,? (?:but|so|because|however)\b|,? and(?= {_OPENS})"
    r"|(?<=[^\x00-\x7f])[, ](?=[^\x00-\x7f])|,(?=[^\x00-\x7f])|但是|所以"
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
