"""What a read serves: lines of text that remember where each part came from.

A replay renders logged pieces with these same functions, so what they give must never change.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from afterlog.api.chat_formats import arguments_text, chat_form, rendering_of
from afterlog.api.chat_formats import text_of as message_text
from afterlog.api.recall import Item
from afterlog.projections.rows import Episode, NoteRow, Source, Statement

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


# A context's lines as messages for a chat API.
# A replay renders logged pieces with these same functions, so what they give must never change.


Message = dict[str, Any]

RECENT = "recent"
"""The section whose lines are turns of their own."""

_RESULT_ROLES = ("tool", "function")
_VALID_NAME = re.compile(r"[^\s<|\\/>]{1,64}")


def messages_of(lines: Sequence[Line]) -> list[Message]:
    """Memory as one system message, and then the recent turns as they were spoken."""
    memory = text_of(line for line in lines if line.section != RECENT)
    turns = list(_whole_exchanges([line for line in lines if line.section == RECENT and line.id]))
    return [{"role": "system", "content": memory}, *turns] if memory else turns


def turn_of(line: Line) -> Message:
    """The message that a line stands for, with only the fields that a chat API takes."""
    episode = next((row for row in line.sources if row.id == line.id), None)
    if not isinstance(episode, Episode):
        return _as_record(line)
    message = episode.message
    rendering = rendering_of(message, episode.text)
    given = chat_form(message, rendering)
    turn: Message = {"role": episode.role, "content": _content(line, given, rendering)}
    if _VALID_NAME.fullmatch(episode.name):
        turn["name"] = episode.name
    if episode.role == "tool":
        turn["tool_call_id"] = given.get("tool_call_id")
    elif episode.role == "assistant" and given.get("tool_calls"):
        turn["tool_calls"] = [_tool_call(call) for call in given["tool_calls"]]
    elif episode.role == "assistant" and isinstance(given.get("function_call"), dict):
        turn["function_call"] = _function(given["function_call"])
    if turn["content"] is None and not turn.keys() & {"tool_calls", "function_call"}:
        turn["content"] = episode.text
    return turn


def is_whole(turns: Sequence[Message]) -> bool:
    """Whether this is a plain turn, or a call with exactly its results. An API takes no other."""
    first, *results = turns
    if first["role"] in _RESULT_ROLES:
        return False
    if "function_call" in first:
        return [(turn["role"], "name" in turn) for turn in results] == [("function", True)]
    asked = [call["id"] for call in first.get("tool_calls", ())]
    answered = [turn.get("tool_call_id") for turn in results]
    named = all(isinstance(call_id, str) and call_id for call_id in (*asked, *answered))
    return named and len(set(asked)) == len(asked) == len(answered) and set(asked) == set(answered)


def _whole_exchanges(lines: Sequence[Line]) -> Iterator[Message]:
    """An erasure may have taken one half of an exchange. The other is then only quoted."""
    exchanges: list[list[tuple[Line, Message]]] = []
    for line in lines:
        turn = turn_of(line)
        if not exchanges or turn["role"] not in _RESULT_ROLES:
            exchanges.append([])
        exchanges[-1].append((line, turn))
    for exchange in exchanges:
        whole = is_whole([turn for _, turn in exchange])
        yield from (turn if whole else _as_record(line) for line, turn in exchange)


def _as_record(line: Line) -> Message:
    return {"role": "system", "content": line.text}


def _content(line: Line, given: Message, rendering: int) -> str | None:
    if line.content is not None:
        return "".join(_unescaped(line.parts[index]) for index in line.content)
    content: str | list[Any] | None = given.get("content")
    # What an image costs in tokens cannot be known here, so only its description is passed on.
    return message_text({"content": content}, rendering) if isinstance(content, list) else content


def _unescaped(part: Part) -> str:
    if isinstance(part, Quote):
        return part._replace(quoted=False).text
    return part if isinstance(part, str) else part.text


def _tool_call(call: Message) -> Message:
    function = call.get("function")
    if isinstance(function, dict) and function is call.get("custom"):
        name, given = _function(call["custom"]).values()
        return {"id": call.get("id"), "type": "custom", "custom": {"name": name, "input": given}}
    return {
        "id": call.get("id"),
        "type": "function",
        "function": _function(function if isinstance(function, dict) else call),
    }


def _function(call: Message) -> Message:
    return {"name": str(call.get("name") or "call"), "arguments": arguments_text(call, "{}")}
