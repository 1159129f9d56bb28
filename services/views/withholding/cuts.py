"""Cuts characters out of rows.

A replay cuts logged rows with these same functions, so what they give must never change.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from afterlog.api.chat_formats import rendering_of, text_of
from afterlog.projections.rows import Episode, NoteRow
from afterlog.services.masking.spans import Span, replace
from afterlog.streams.events.receipts import Cuts

_MARKER_START = "[withheld: "


@dataclass(slots=True)
class CutEpisode(Episode):
    cuts: Cuts = field(kw_only=True)


@dataclass(slots=True)
class CutNote(NoteRow):
    cuts: Cuts = field(kw_only=True)


def marker(name: str) -> str:
    return f"{_MARKER_START}{name}]"


def has_marker(text: str) -> bool:
    return _MARKER_START in text


def cut_row(row: Episode | NoteRow, cuts: Cuts) -> CutEpisode | CutNote:
    """A message whose text is made from its body has it made again, from what is left."""
    kept: dict[str, Any] = {each.name: getattr(row, each.name) for each in fields(row)}
    kept |= {"body": _cut(row.body, cuts.body), "cuts": cuts}
    if isinstance(row, NoteRow):
        return CutNote(**kept)
    kept["name"] = _cut(row.name, cuts.name)
    cut = CutEpisode(**kept)
    if cuts.text is None:
        cut.text = text_of(cut.message, rendering_of(row.message, row.text))
    else:
        cut.text = _cut(row.text, cuts.text)
    return cut


def joined(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that overlap made one."""
    whole: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end, span.replacement)):
        if whole and span.start < whole[-1].end:
            whole[-1] = whole[-1]._replace(end=max(span.end, whole[-1].end))
        else:
            whole.append(span)
    return whole


def moved(start: int, end: int, cuts: Sequence[tuple[int, int, str]]) -> tuple[int, int]:
    """Where a span lies once the cuts are made. It takes in any cut that it touches."""
    new_start, new_end, shift = start, end, 0
    for first, last, replacement in cuts:
        before, shift = shift, shift + len(replacement) - (last - first)
        if first <= start:
            new_start = start + shift if last <= start else first + before
        if first < end:
            new_end = max(end, last) + shift
    return new_start, new_end


def _cut(text: str, cuts: Iterable[tuple[int, int, str]]) -> str:
    return replace(text, (Span(*cut) for cut in cuts))
