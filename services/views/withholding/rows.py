"""Gives a row as a key may see it. A row with nothing to withhold is not copied."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import orjson
from pydantic import ValidationError

from afterlog.projections.kinds import kind_of
from afterlog.projections.rows import CONTENT_IS_TEXT, Episode, NoteRow, Statement
from afterlog.services.masking import spans
from afterlog.services.masking.spans import Span
from afterlog.services.views.withholding.cuts import CutEpisode, cut_row, joined, moved
from afterlog.services.views.withholding.finder import Finder, Setting, scalars
from afterlog.services.views.withholding.packed import Path
from afterlog.streams.events.policies import PolicyPublished, PolicyWithdrawn
from afterlog.streams.events.receipts import Cuts
from afterlog.streams.events.sessions import DocumentPut

# A document that took several records. Only the whole is JSON, and a value may lie across two.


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


_HARMLESS = ("order_id", "ticket_id", "tracking_id", "booking_id")
_OF_A_MESSAGE = {"id", "role", "type", "at", "session", "tool_call_id", "call_id", "receipt"}
_OF_A_PART = {"id", "type", "name", "tool_use_id"}
_OF_A_NOTE = {"tenant", "subject", "session", "actor", "id", "task", "status", "verdict", "outcome"}
_OF_A_NOTE |= {"key", "put", "part", "parts", "to", "checkpoint"}
_ABOUT_NOBODY = (PolicyPublished.type, PolicyWithdrawn.type)


def screen_episode(
    row: Episode, finder: Finder, asked: Sequence[str], facts: Sequence[tuple[Statement, str]]
) -> Episode:
    """`facts` are those that were read from it and are of a class, each with that class."""
    entities = orjson.loads(row.entities or "[]")
    spared = {row.text[e["start"] : e["end"]] for e in entities if e["type"] in _HARMLESS}
    told = {(_quote(fact, row), name) for fact, name in facts}
    setting, typed = Setting(asked, spared, told=told), []
    for entity in entities:
        if name := finder.class_of(entity["type"]):
            finder.learn(row.text[entity["start"] : entity["end"]], name)
            typed.append(finder.cut(entity["start"], entity["end"], name))
    body = finder.json_cuts(row.body, setting, _holds_a_message_together)
    text = joined([*typed, *finder.cuts(row.text, setting)]) if _has_own_text(row) else None
    if text and row.text.lstrip().startswith(("{", "[")):
        text = finder.cuts(row.text, setting) or text  # An entity may straddle JSON's quotes.
    speaker = finder.cuts(row.name)
    if not (body or text or speaker):
        return row
    cut = cut_row(row, Cuts(source=row.id, text=text, name=speaker, body=body))
    assert isinstance(cut, CutEpisode)
    cut.entities = orjson.dumps(_entities_left(entities, row, cut)).decode()
    if row.intent:
        intent = orjson.loads(row.intent)
        intent["start"], intent["end"] = _place_in(cut, row, intent["start"], intent["end"])
        cut.intent = orjson.dumps(intent).decode()
    return cut


def screen_statement(
    row: Statement, finder: Finder, turns: Callable[[str], tuple[Episode, Episode] | None]
) -> Statement | None:
    """`turns` gives a message as it was logged, and as it is shown."""
    if row.verdict in ("correction", "undo"):  # They hold no customer's words.
        return row
    turn, shown = turns(row.message_id) or (None, None)
    if name := finder.class_of(row.attribute):
        finder.found.add(name)
        finder.learn(row.value, name, is_fact=True)
        if turn and row.states_a_value:
            finder.learn(_quote(row, turn), name, is_fact=True)
        return None
    start, end = row.span_start, row.span_end
    if turn and isinstance(shown, CutEpisode):
        start, end = _place_in(shown, turn, start, end)
        # "I'm intolerant to lactose" is stored as what the customer avoids.
        is_personal = kind_of(row).is_personal and row.attribute != "name"
        if is_personal and shown.text[start:end] != _quote(row, turn):
            return None
    left = replace(
        row,
        about=row.about if row.about == "user" else finder.screened(row.about),
        value=finder.screened(row.value),
        value_json=spans.replace(row.value_json, finder.json_cuts(row.value_json)),
        details=finder.screened(row.details),
        reference=finder.screened(row.reference),
        span_start=start,
        span_end=end,
    )
    return row if left == row else left


def screen_note(row: NoteRow, finder: Finder, documents: SplitDocuments) -> NoteRow | None:
    if row.type in _ABOUT_NOBODY:
        return row
    if part := part_of_a_document(row):
        body = documents.cuts(row, part)
    else:
        body = finder.json_cuts(row.body, keeps=_holds_a_note_together)
    if body is None:
        return None
    if not body:
        return row
    cut = cut_row(row, Cuts(source=row.id, body=body))
    assert isinstance(cut, NoteRow)
    try:
        _ = cut.event
    except ValidationError:  # A field that must have a certain form was cut.
        return None
    return cut


def _has_own_text(row: Episode) -> bool:
    if row.kind != "message":
        return True
    return orjson.loads(row.body).get("content") is CONTENT_IS_TEXT


def _holds_a_message_together(path: Path) -> bool:
    if len(path) == 1:
        return path[0] in _OF_A_MESSAGE
    inside = path[:-1] in (("content",), ("tool_calls",), ("tool_calls", "function"))
    return (inside or path[:-1] == ("function_call",)) and path[-1] in _OF_A_PART


def _holds_a_note_together(path: Path) -> bool:
    return path[0] in _OF_A_NOTE


def _entities_left(
    entities: list[dict[str, object]], row: Episode, cut: CutEpisode
) -> list[dict[str, object]]:
    left = []
    for entity in entities:
        start, end = entity["start"], entity["end"]
        assert isinstance(start, int) and isinstance(end, int)
        new_start, new_end = _place_in(cut, row, start, end)
        if cut.text[new_start:new_end] == row.text[start:end]:
            left.append(entity | {"start": new_start, "end": new_end})
    return left


def _place_in(cut: CutEpisode, row: Episode, start: int, end: int) -> tuple[int, int]:
    if cut.cuts.text is not None:
        return moved(start, end, cut.cuts.text)
    at = cut.text.find(row.text[start:end])
    return (at, at + end - start) if at >= 0 else (0, len(cut.text))


def _quote(row: Statement, turn: Episode) -> str:
    return turn.text[row.span_start : row.span_end]
