"""Finds the times that a text names."""

import re
from collections.abc import Sequence
from datetime import datetime, timezone

from afterlog.projections.extraction.patterns import fold
from afterlog.projections.extraction.times.chinese import CHINESE
from afterlog.projections.extraction.times.english import ENGLISH
from afterlog.projections.extraction.times.grammar import Scanner, phrases
from afterlog.projections.extraction.times.model import Lean, TimeMention
from afterlog.projections.extraction.times.reader import Reader

_ENGLISH, _CHINESE = Scanner(ENGLISH), Scanner(CHINESE)
_HAN = re.compile(r"[\u4e00-\u9fff]")
_LATIN = re.compile("[a-z]")


def for_reading(text: str) -> tuple[str, Sequence[Scanner]]:
    """The text as the tables spell it, every character in its place, and a scanner a script."""
    folded = fold(text)
    if folded.isascii() or not _HAN.search(folded):
        return folded, (_ENGLISH,)
    return folded, (_CHINESE, _ENGLISH) if _LATIN.search(folded) else (_CHINESE,)


def find_times(text: str, anchor: datetime, *, prefer: Lean | None = None) -> list[TimeMention]:
    """Every time that the text names, in order, in the UTC offset of `anchor`.

    `anchor` is when the text was written. `prefer` settles words such as "Friday", which come
    round; without it, the tense of the clause does.
    """
    offset = anchor.utcoffset()
    if offset is None:
        raise ValueError("the anchor has no UTC offset: pass an aware datetime")
    folded, scanners = for_reading(text)
    mentions: list[TimeMention] = []
    for scanner in scanners:
        if pieces := scanner.pieces(folded):
            now = anchor.replace(tzinfo=timezone(offset))
            reader = Reader(folded, scanner.language, now, prefer)
            mentions += reader.mentions(list(phrases(pieces, folded, scanner.language)))
    return _without_overlaps(mentions) if len(mentions) > 1 else mentions


def _without_overlaps(mentions: list[TimeMention]) -> list[TimeMention]:
    """Both languages read "15:30". The one that also read the words around it is kept."""
    kept: list[TimeMention] = []
    for mention in sorted(mentions, key=lambda one: (one.span[0], -one.span[1])):
        if not kept or mention.span[0] >= kept[-1].span[1]:
            kept.append(mention)
    return kept
