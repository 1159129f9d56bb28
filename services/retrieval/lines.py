"""What a read serves: lines of text that remember where each part came from.

A replay renders logged pieces with these same functions, so what they give must never change.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from afterlog.projections.message_text import text_of as message_text
from afterlog.projections.rows import Episode, Statement
from afterlog.services.api.recall import Item

RECENT = "recent"
"""The section whose lines are turns of their own in a context's `messages`."""

_CHAT_FIELDS = ("name", "tool_calls", "tool_call_id", "function_call")
_LINE_BREAKS = str.maketrans(
    {"\r": "\\r", **dict.fromkeys("\n\v\f\x1c\x1d\x1e\x85\u2028\u2029", "\\n")}
)


def on_one_line(text: str) -> str:
    """Stored text that cannot begin a line cannot pass for a heading, or for another speaker."""
    return text.translate(_LINE_BREAKS)


class Quote(NamedTuple):
    """Characters of a logged message."""

    episode: Episode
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
    sources: Sequence[Episode | Statement]


Part = str | Quote | Said
"""A plain string must be Afterlog's own wording, and never a customer's: no erasure reaches it."""


@dataclass(slots=True)
class Line:
    parts: Sequence[Part]
    id: str | None = None
    """None for a heading."""
    kind: str = ""
    section: str | None = None
    score: float | None = None
    redacted: bool = False
    text: str = field(init=False)

    def __post_init__(self) -> None:
        self.text = "".join(part if isinstance(part, str) else part.text for part in self.parts)


def text_of(lines: Iterable[Line]) -> str:
    return "\n".join(line.text for line in lines)


def items_of(lines: Iterable[Line]) -> list[Item]:
    return [
        Item(
            id=line.id,
            kind=line.kind,
            section=line.section,
            text=line.text,
            score=line.score,
            redacted=line.redacted,
        )
        for line in lines
        if line.id
    ]


def messages_of(lines: Sequence[Line]) -> list[dict[str, Any]]:
    """Memory as one system message, and then the recent turns as they were spoken."""
    memory = text_of(line for line in lines if line.section != RECENT)
    turns = [turn_of(line) for line in lines if line.section == RECENT and line.id]
    return [{"role": "system", "content": memory}, *turns] if memory else turns


def turn_of(line: Line) -> dict[str, Any]:
    """The message that a line quotes, with only the fields that a chat API takes."""
    quote = next((p for p in line.parts if isinstance(p, Quote) and p.of == "text"), None)
    if quote is None:
        return {"role": "system", "content": line.text}
    episode, given = quote.episode, quote.episode.message
    turn = {"role": episode.role, "content": given.get("content")}
    if isinstance(turn["content"], list):
        # What an image costs in tokens cannot be known here, so only its description is passed on.
        turn["content"] = message_text({"content": turn["content"]})
    return turn | {key: given[key] for key in _CHAT_FIELDS if given.get(key)}
