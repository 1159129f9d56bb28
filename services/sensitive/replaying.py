"""Screens a receipt for a key that may see less than the one that was served."""

from collections.abc import Sequence
from dataclasses import replace

from afterlog.projections.rows import Source
from afterlog.services.retrieval.lines import Line, Part, Quote, Said
from afterlog.services.sensitive.cuts import CutEpisode, CutNote, marker, moved
from afterlog.services.sensitive.view import Screening


class ScreenedReplay:
    def __init__(self, screenings: Sequence[Screening]) -> None:
        """Of the subject read, with its visitors, and then of each other subject that it saw."""
        self._screenings = screenings
        self.withheld = sorted({name for each in screenings for name in each.view.withheld})

    def line(self, line: Line) -> Line:
        """One with nothing to withhold is not copied."""
        parts = [self._part(part, line) for part in line.parts]
        changed = any(new is not old for new, old in zip(parts, line.parts, strict=True))
        return replace(line, parts=parts, text="") if changed else line

    def _part(self, part: Part, line: Line) -> Part:
        if isinstance(part, str):
            return part
        rows = [part.episode] if isinstance(part, Quote) else list(part.sources)
        screening = next((s for s in self._screenings if all(map(s.has, rows))), None)
        if screening is None:
            return Said(marker(", ".join(self.withheld)), [])
        shown = [screening.shown(row) for row in rows]
        left = [row for row in shown if row]
        name = screening.hidden.get(line.id or "")
        if name or len(left) < len(rows):
            return Said(marker(name or ", ".join(self.withheld)), left)
        if isinstance(part, Quote):
            return _quote(part, left[0])
        is_cut = any(isinstance(row, CutEpisode | CutNote) for row in left)
        # Words that were shrunk or summed up no longer show which field they came from.
        if is_cut and line.kind not in ("fact", "lesson", "reference", "entity"):
            return Said(marker(", ".join(self.withheld)), left)
        text = screening.view.finder.reader().screened(part.text)
        return part if text == part.text else Said(text, left)


def _quote(quote: Quote, shown: Source) -> Quote:
    if not isinstance(shown, CutEpisode | CutNote):
        return quote
    start = end = None
    was_cut = isinstance(quote.episode, CutEpisode | CutNote)
    if quote.end is not None and shown.cuts.text is not None and not was_cut:
        start, end = moved(quote.start or 0, quote.end, shown.cuts.text)
    return quote._replace(episode=shown, start=start, end=end)
