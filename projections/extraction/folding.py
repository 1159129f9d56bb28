"""One spelling for the rules to match, with every character in its original place."""

import re

from afterlog.projections.extraction.traditional import SIMPLIFIED

_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_PLAIN = _NARROW | str.maketrans("\u3000\u00a0‘’“”‐‑–İ", "  ''\"\"---I") | SIMPLIFIED
_UNUSUAL = re.compile("[" + "".join(map(chr, _PLAIN)) + "]")


def plain(text: str) -> str:
    """Full-width forms and typographic marks as in ASCII, and traditional characters simplified."""
    return text if text.isascii() or not _UNUSUAL.search(text) else text.translate(_PLAIN)


def fold(text: str) -> str:
    """Plain and in lower case. `plain` removes the one letter that lower-cases to two."""
    return plain(text).lower()
