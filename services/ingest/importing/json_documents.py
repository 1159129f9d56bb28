"""Reads JSON that is not a value a line: an array, an object around one, or several of those."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import ijson

from afterlog.services.ingest.importing.decoding import ASIDES, BLANKS, UNDECODABLE, Text
from afterlog.services.ingest.importing.entries import BadLine, Draft, Drafts, Place, in_pieces
from afterlog.services.ingest.importing.json_messages import Shapes
from afterlog.services.ingest.importing.unpacking import BrokenStreamError

MAX_VALUE_CHARACTERS = 16 * 2**20
HELD_CHARACTERS = 8 * 2**20
"""An object is held whole up to this size, since its user may be named after its messages."""

# The C back end reads half an emoji as a question mark, or stops at it.
_PARSER = ijson.get_backend("python")
# ijson tells no positions, so it is given a line, or up to the end of a value, at a time.
_STEP = re.compile(r"[^\n}\]]*[\n}\]]|.+")

Event = tuple[str, Any]
Items = Iterator[Draft | BadLine]


def read_json_documents(text: Text, shapes: Shapes) -> Iterator[Drafts]:
    return in_pieces(_Documents(text, shapes).drafts())


class _Documents:
    """After a syntax error there is no telling where a value starts, so it ends the reading."""

    def __init__(self, text: Text, shapes: Shapes) -> None:
        self._text = text
        self._shapes = shapes
        self._events = self._parse()
        self._line, self._characters, self._value_start = 1, 0, 0
        self._is_between_documents = True
        self._undecodable = 0
        """How many strings so far held bytes that did not decode."""

    def drafts(self) -> Items:
        try:
            for kind, _ in self._events:
                self._is_between_documents = False
                if kind == "start_map":
                    yield from self._object()
                elif kind == "start_array":
                    yield from self._elements(enumerate(self._until("end_array")), "", {})
                elif kind == "aside":
                    yield BadLine(line=self._line, reason="a code fence or a comment is not JSON")
                else:
                    raise _not_json("expected { or [")
                self._is_between_documents = True
        except BrokenStreamError as error:
            yield BadLine(line=self._line, reason=str(error))

    def _parse(self) -> Iterator[Event]:
        events = ijson.sendable_list()
        parser = _PARSER.basic_parse_coro(events, multiple_values=True, use_float=True)
        aside_line = 0
        try:
            for step in (step for chunk in self._text.chunks for step in _STEP.findall(chunk)):
                self._characters += len(step)
                if self._is_between_documents:
                    self._value_start, step = self._characters, step.lstrip(BLANKS)
                    if step.startswith(ASIDES) and aside_line != self._line:
                        aside_line = self._line
                        yield "aside", None
                if self._characters - self._value_start > MAX_VALUE_CHARACTERS:
                    raise BrokenStreamError(
                        f"a value here is over {MAX_VALUE_CHARACTERS // 2**20} MiB, so the rest "
                        "was not read; split it, or write its messages as JSON Lines"
                    )
                if step and aside_line != self._line:
                    parser.send(step.encode(errors="backslashreplace"))
                    yield from events
                    events.clear()
                self._line += step.endswith("\n")
            if not self._is_between_documents:
                raise _not_json("it is cut short")
            parser.close()
            yield from events
        except (ijson.JSONError, ValueError) as error:
            yield from events
            raise _not_json(re.sub(r" at(?: \d+|: line .*)$", "", str(error))[:60]) from None
        finally:
            with suppress(ijson.JSONError, ValueError):
                parser.close()

    def _until(self, end: str) -> Iterator[Event]:
        """The first event of each member of an array or object. The caller reads the rest."""
        return iter(self._events.__next__, (end, None))

    def _whole(self, first: Event) -> Any:
        self._value_start = self._characters
        try:
            return self._value(*first)
        except RecursionError:
            raise _not_json("a value is nested too deep") from None

    def _value(self, kind: str, value: Any) -> Any:
        if kind == "start_map":
            keys = self._until("end_map")
            return {self._value(*key): self._value(*next(self._events)) for key in keys}
        if kind == "start_array":
            return [self._value(*first) for first in self._until("end_array")]
        self._undecodable += isinstance(value, str) and UNDECODABLE in value
        return value

    def _record(self, first: Event, place: Place) -> Any:
        """A BadLine if it holds bytes that did not decode."""
        undecodable, value = self._undecodable, self._whole(first)
        return place.bad(self._text.undecodable) if self._undecodable > undecodable else value

    def _elements(
        self, members: Iterator[tuple[int, Event]], key: str, around: dict[str, Any]
    ) -> Items:
        for index, first in members:
            place = Place(self._line, f"{key}[{index}]")
            yield from self._shapes.drafts(self._record(first, place), place, around)

    def _object(self) -> Items:
        fields, streamed_with = dict[str, Any](), None
        place, undecodable = Place(self._line), self._undecodable
        try:
            for key in map(self._whole, self._until("end_map")):
                first = next(self._events)
                if first[0] != "start_array" or not self._shapes.holds_records(key):
                    fields[key] = self._whole(first)
                    continue
                members = enumerate(self._until("end_array"))
                fields[key] = held = list[Any]()
                if not self._hold(members, held, key):
                    del fields[key]
                    streamed_with = self._shapes.handed_down(fields)
                    for index, value in enumerate(held):
                        inner = place._replace(path=f"{key}[{index}]")
                        yield from self._shapes.drafts(value, inner, streamed_with)
                    yield from self._elements(members, key, streamed_with)
        except BrokenStreamError:
            if streamed_with is None:
                yield from self._shapes.salvaged(fields, place) or ()
            raise
        if streamed_with is None and self._undecodable > undecodable:
            yield from self._shapes.salvaged(fields, place) or [place.bad(self._text.undecodable)]
        elif streamed_with is None:
            yield from self._shapes.drafts(fields, place)
        elif late := self._shapes.handed_down(fields).keys() - streamed_with.keys():
            reason = f"{' and '.join(sorted(late))} came too late to apply to so long a list"
            yield BadLine(line=self._line, reason=f"{reason}; put that before it")

    def _hold(self, members: Iterator[tuple[int, Event]], held: list[Any], key: str) -> bool:
        """Whether the whole array fits."""
        limit = self._characters + HELD_CHARACTERS
        for index, first in members:
            is_record, place = first[0].startswith("start"), Place(self._line, f"{key}[{index}]")
            held.append(self._record(first, place) if is_record else self._whole(first))
            if self._characters > limit:
                return False
        return True


def _not_json(cause: str) -> BrokenStreamError:
    return BrokenStreamError(f"not JSON, so the rest was not read: {cause}")
