"""Which languages to read a text in."""

import re
from collections.abc import Sequence

from afterlog.projections.extraction.folding import fold
from afterlog.projections.extraction.times.chinese import CHINESE
from afterlog.projections.extraction.times.english import ENGLISH
from afterlog.projections.extraction.times.scanning import Scanner

_ENGLISH, _CHINESE = Scanner(ENGLISH), Scanner(CHINESE)
_HAN = re.compile(r"[\u4e00-\u9fff]")
_LATIN = re.compile("[a-z]")


def for_reading(text: str) -> tuple[str, Sequence[Scanner]]:
    """The text as the tables spell it, every character in its place, and a scanner a script."""
    folded = fold(text)
    if folded.isascii() or not _HAN.search(folded):
        return folded, (_ENGLISH,)
    return folded, (_CHINESE, _ENGLISH) if _LATIN.search(folded) else (_CHINESE,)
