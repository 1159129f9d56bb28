"""A document that took several records. Only the whole is JSON, and a value may lie across two."""

from collections import defaultdict

from afterlog.projections.rows import NoteRow
from afterlog.services.masking.spans import Span
from afterlog.services.sensitive.cuts import joined
from afterlog.services.sensitive.finder import Finder
from afterlog.services.sensitive.json_text import scalars
from afterlog.streams.events.documents import DocumentPut


class SplitDocuments:
    def __init__(self, finder: Finder) -> None:
        self._finder = finder
        self._parts: dict[str, dict[int, NoteRow]] = defaultdict(dict)
        self._last: tuple[tuple[str, int], list[int], list[Span]] | None = None

    def __bool__(self) -> bool:
        return bool(self._parts)

    def add(self, row: NoteRow) -> None:
        if part := part_of_a_document(row):
            self._parts[part.put][part.part] = row

    def cuts(self, row: NoteRow, part: DocumentPut) -> list[Span] | None:
        """Of the row's body. None until all parts have come."""
        if len(self._parts[part.put]) < part.parts:
            return None
        sizes, whole = self._of_the_whole(part)
        first, size = sum(sizes[: part.part]), len(part.text)
        own = [
            Span(max(start - first, 0), min(end - first, size), text if start >= first else "")
            for start, end, text in whole
            if start < first + size and end > first
        ]
        field = next(s for s in scalars(row.body) if s.path == ("text",) and not s.is_key)
        rest = self._finder.json_cuts(row.body, keeps=lambda path: path != ("search_text",))
        return joined([*field.placed(own), *rest])

    def _of_the_whole(self, part: DocumentPut) -> tuple[list[int], list[Span]]:
        """Worked out once for its parts, unless more has been learnt in between."""
        key = part.put, self._finder.learnt
        if self._last is None or self._last[0] != key:
            texts = [self._parts[part.put][n].text for n in range(part.parts)]
            self._last = key, list(map(len, texts)), self._finder.cuts("".join(texts))
        return self._last[1:]


def part_of_a_document(row: NoteRow) -> DocumentPut | None:
    if row.type == DocumentPut.type and isinstance(event := row.event, DocumentPut):
        return event if event.parts > 1 else None
    return None
