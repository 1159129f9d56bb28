"""What a read serves: lines of text that remember where each part came from.

A replay renders logged pieces with these same functions, so what they give must never change.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from afterlog.projections.rows import Episode, NoteRow, Source, Statement
from afterlog.services.api.recall import Item

_LINE_BREAKS = str.maketrans(
    {"\r": "\\r", **dict.fromkeys("\n\v\f\x1c\x1d\x1e\x85\u2028\u2029", "\\n")}
)


def on_one_line(text: str) -> str:
    """Stored text that cannot begin a line cannot pass for a heading, or for another speaker."""
    return text if text.isprintable() else text.translate(_LINE_BREAKS)


class Quote(NamedTuple):
    """Characters of a logged message, or of a note that has a text."""

    episode: Episode | NoteRow
    start: int | None = None
    end: int | None = None
    quoted: bool = True
    of: Literal["text", "name"] = "text"

    @property
    def text(self) -> str:
        text: str = getattr(self.episode, self.of)[self.start : self.end]
        return on_one_line(text) if self.quoted else text


class Said(NamedTuple):
    """Text made from logged events, which must go when any of them is erased."""

    text: str
    sources: Sequence[Source]


Part = str | Quote | Said
"""A plain string must be Afterlog's own wording, and never a customer's: no erasure reaches it."""


@dataclass(slots=True)
class Line:
    """All of its parts come from one subject."""

    parts: Sequence[Part]
    id: str | None = None
    """None for a heading."""
    kind: str = ""
    section: str | None = None
    score: float | None = None
    redacted: bool = False
    content: Sequence[int] | None = None
    """For a turn that is not passed on as logged, the parts that its chat message holds."""
    text: str = ""
    """The parts, joined."""

    def __post_init__(self) -> None:
        if not self.text:
            self.text = "".join([p if isinstance(p, str) else p.text for p in self.parts])

    @property
    def sources(self) -> Iterator[Source]:
        for part in self.parts:
            if isinstance(part, Quote):
                yield part.episode
            elif isinstance(part, Said):
                yield from part.sources


def is_summary(row: Source) -> bool:
    return isinstance(row, Episode) and row.kind == "summary"


def logged_ids(sources: Iterable[Source]) -> list[str]:
    """Ids that the log itself holds, and so every generation."""
    ids: list[str] = []
    for row in sources:
        if not is_summary(row):
            ids.append(row.evidence_id if isinstance(row, Statement) else row.id)
        ids += () if isinstance(row, NoteRow) else row.sources
    return list(dict.fromkeys(ids))


def text_of(lines: Iterable[Line]) -> str:
    return "\n".join([line.text for line in lines])


def items_of(lines: Iterable[Line]) -> list[Item]:
    return [_item(line.id, line) for line in lines if line.id]


def _item(item_id: str, line: Line) -> Item:
    sources = list(line.sources)
    return Item(
        id=item_id,
        kind=line.kind,
        section=line.section,
        text=line.text,
        score=line.score,
        subject=sources[0].subject if sources else None,
        sources=logged_ids(sources),
        redacted=line.redacted,
    )
