"""One spelling for the rules to match, with every character in its original place."""

import re

_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_PLAIN = _NARROW | str.maketrans("\u3000\u00a0‘’“”‐‑–İ", "  ''\"\"---I")
_UNUSUAL = re.compile("[" + "".join(map(chr, _PLAIN)) + "]")


def narrow(text: str) -> str:
    """Full-width forms and typographic marks as their ASCII counterparts."""
    return text if text.isascii() or not _UNUSUAL.search(text) else text.translate(_PLAIN)


def fold(text: str) -> str:
    """Narrow and in lower case. `narrow` removes the one letter that lower-cases to two."""
    return narrow(text).lower()
