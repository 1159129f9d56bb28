"""Gathers neighbouring pieces into phrases, such as "5pm on Friday next week"."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from afterlog.projections.extraction.times.language import Language
from afterlog.projections.extraction.times.scanning import Piece, compiled, preceding
from afterlog.projections.extraction.times.terms.term import Level, Term

_MOST_PIECES = 6


class Phrase(NamedTuple):
    pieces: Sequence[Piece]
    terms: Sequence[Term]
    """The widest first."""
    certain: bool
    """False for words that may be something else, and have nothing around them to settle it."""

    @property
    def start(self) -> int:
        return self.pieces[0].start

    @property
    def end(self) -> int:
        return self.pieces[-1].end

    @property
    def is_time_of_day(self) -> bool:
        return self.terms[-1].level in (Level.CLOCK, Level.ZONE)


def phrases(pieces: Sequence[Piece], folded: str, language: Language) -> Iterator[Phrase]:
    """From left to right, each the longest run of pieces whose terms fit together."""
    index = 0
    while index < len(pieces):
        run = _run(pieces[index : index + _MOST_PIECES], folded, language)
        while (terms := _fitted(run)) is None and len(run) > 1:
            run.pop()
        if terms and (terms[0].cycle or not terms[0].within):
            certain = len(run) > 1 or _is_certain(run[0], folded)
            yield Phrase(run, terms, certain)
        index += len(run)


def _run(pieces: Sequence[Piece], folded: str, language: Language) -> list[Piece]:
    run = [pieces[0]]
    for piece in pieces[1:]:
        if not compiled(language.glue).fullmatch(folded, run[-1].end, piece.start):
            break
        # "First, may I" is two doubtful words, not a date.
        parted = "," in folded[run[-1].end : piece.start] and not folded[piece.start].isdigit()
        if parted and run[-1].form.doubtful and piece.form.doubtful:
            break
        run.append(piece)
    return run


def _fitted(run: Sequence[Piece]) -> list[Term] | None:
    """The terms in order, if each narrows the one before it."""
    if len(run) == 1:
        return sorted(run[0].terms, key=lambda term: term.level)
    if not all(piece.terms for piece in run):
        return None
    terms = sorted((term for piece in run for term in piece.terms), key=lambda term: term.level)
    fit = all(wider.level in term.within for wider, term in pairwise(terms))
    return terms if fit else None


def _is_certain(piece: Piece, folded: str) -> bool:
    after, before = piece.form.after, piece.form.before
    return bool(
        not piece.form.doubtful
        or (after and preceding(after, folded, piece.start))
        or (before and compiled(before).match(folded, piece.end))
    )
