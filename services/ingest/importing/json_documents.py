"""Reads JSON that is not a value a line: an array, an object around one, or several of those."""

import json
import re
from collections.abc import Iterator
from typing import Any

from afterlog.services.ingest.importing.entries import BadLine, Draft, Drafts, Place, in_pieces
from afterlog.services.ingest.importing.lines import ASIDES, BLANKS, UNDECODABLE, Text
from afterlog.services.ingest.importing.shapes import Shapes
from afterlog.services.ingest.importing.unpacking import BrokenStreamError

MAX_VALUE_CHARACTERS = 16 * 2**20

_SPACE = re.compile(f"[\n{BLANKS}]*")
_ASIDE = re.compile(f"(?:{'|'.join(ASIDES)}).*")
_LONGEST_TOKEN = 32  # Within this of the text's end, an error or a number may be only a cut.
_decode = json.JSONDecoder().raw_decode


class Scanner:
    """After a syntax error there is no telling where a value starts, so it ends the reading."""

    def __init__(self, text: Text) -> None:
        self._text = text
        self._buffer, self._index = "", 0
        self._failure: BrokenStreamError | None = None
        self.line = 1
        self.characters = 0
        self.undecodable = 0
        """How many values so far held bytes that did not decode."""

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while True:
            space = _SPACE.match(self._buffer, self._index)
            self._advance(space.end() if space else self._index)
            if self._index < len(self._buffer):
                return self._buffer[self._index]
            if not self._read_more():
                if self._failure:
                    raise self._failure
                return ""

    def take(self, expected: str) -> str:
        found = self.peek()
        if not found or found not in expected:
            raise _not_json(f"expected {' or '.join(expected)}" if found else "it is cut short")
        self._advance(self._index + 1)
        return found

    def skip_aside(self) -> bool:
        """Whether the next line is a code fence or a comment, which it then steps over."""
        while "\n" not in self._buffer[self._index :] and self._read_more():
            pass
        aside = _ASIDE.match(self._buffer, self._index)
        if aside:
            self._advance(aside.end())
        return bool(aside)

    def members(self, opener: str, closer: str) -> Iterator[None]:
        """Stops at each member of an array or object, for the caller to read it."""
        self.take(opener)
        while self.peek() != closer:
            yield
            if self.peek() != closer:
                self.take("," + closer)
        self.take(closer)

    def value(self) -> Any:
        self.peek()
        while True:
            near_end = len(self._buffer) - _LONGEST_TOKEN
            try:
                value, end = _decode(self._buffer, self._index)
            except json.JSONDecodeError as error:
                may_be_cut = error.pos > near_end or error.msg.startswith("Unterminated")
                if may_be_cut and self._read_more():
                    continue
                self._advance(error.pos)
                raise self._failure or _not_json(error.msg.removesuffix(" at")) from None
            except (ValueError, RecursionError):
                raise _not_json("a number is too long, or a value is nested too deep") from None
            length = end - self._index
            if end <= near_end or not self._read_more():
                self.undecodable += self._buffer.find(UNDECODABLE, self._index, end) >= 0
                self._advance(self._index + length)
                return value

    def _advance(self, index: int) -> None:
        self.line += self._buffer.count("\n", self._index, index)
        self.characters += index - self._index
        self._index = index

    def _read_more(self) -> bool:
        """Doubles what is held, so that a long value is not parsed over and over."""
        held = len(self._buffer) - self._index
        if held > MAX_VALUE_CHARACTERS:
            raise BrokenStreamError(
                f"a value of over {MAX_VALUE_CHARACTERS // 2**20} MiB starts here, so the rest "
                "was not read; split it, or write its messages as JSON Lines"
            )
        more = ""
        try:
            while len(more) <= held and (chunk := next(self._text.chunks, None)) is not None:
                more += chunk
        except BrokenStreamError as error:
            self._failure = error
        if more:
            self._buffer, self._index = self._buffer[self._index :] + more, 0
        return bool(more)


def _not_json(cause: str) -> BrokenStreamError:
    return BrokenStreamError(f"not JSON, so the rest was not read: {cause}")


HELD_CHARACTERS = 8 * 2**20
"""An object is held whole up to this size, since its user may be named after its messages."""

Items = Iterator[Draft | BadLine]


def read_json_documents(text: Text, shapes: Shapes) -> Iterator[Drafts]:
    return in_pieces(_Documents(text, shapes).drafts())


class _Documents:
    def __init__(self, text: Text, shapes: Shapes) -> None:
        self._text = text
        self._shapes = shapes
        self._scanner = Scanner(text)

    def drafts(self) -> Items:
        scanner = self._scanner
        try:
            while first := scanner.peek():
                if first == "{":
                    yield from self._object()
                elif first in "`/" and scanner.skip_aside():
                    yield BadLine(line=scanner.line, reason="a code fence or a comment is not JSON")
                else:
                    for index, _ in enumerate(scanner.members("[", "]")):
                        yield from self._element(f"[{index}]", {})
        except BrokenStreamError as error:
            yield BadLine(line=scanner.line, reason=str(error))

    def _element(self, path: str, around: dict[str, Any]) -> Items:
        place = Place(self._scanner.line, path)
        yield from self._shapes.drafts(self._record(place), place, around)

    def _record(self, place: Place) -> Any:
        """The next value, or a BadLine if it holds bytes that did not decode."""
        undecodable = self._scanner.undecodable
        value = self._scanner.value()
        if self._scanner.undecodable > undecodable:
            return place.bad(self._text.undecodable)
        return value

    def _object(self) -> Items:
        scanner, fields = self._scanner, dict[str, Any]()
        place, undecodable = Place(scanner.line), scanner.undecodable
        streamed_with = None
        try:
            for _ in scanner.members("{", "}"):
                key = str(scanner.value())
                scanner.take(":")
                if scanner.peek() != "[" or not self._shapes.holds_records(key):
                    value = scanner.value()
                    if scanner.peek() in (",", "}"):  # Otherwise it may be a number cut short.
                        fields[key] = value
                    continue
                members = scanner.members("[", "]")
                fields[key] = held = list[Any]()
                if not self._hold(members, held, key):
                    del fields[key]
                    streamed_with = self._shapes.handed_down(fields)
                    yield from self._stream(members, held, place._replace(path=key), streamed_with)
        except BrokenStreamError:
            if streamed_with is None:
                yield from self._shapes.salvaged(fields, place) or ()
            raise
        if streamed_with is None and scanner.undecodable > undecodable:
            yield from self._shapes.salvaged(fields, place) or [place.bad(self._text.undecodable)]
        elif streamed_with is None:
            yield from self._shapes.drafts(fields, place)
        elif late := self._shapes.handed_down(fields).keys() - streamed_with.keys():
            reason = f"{' and '.join(sorted(late))} came too late to apply to so long a list"
            yield BadLine(line=scanner.line, reason=f"{reason}; put that before it")

    def _hold(self, members: Iterator[None], held: list[Any], key: str) -> bool:
        """Whether the whole array fits."""
        scanner = self._scanner
        limit = scanner.characters + HELD_CHARACTERS
        for index, _ in enumerate(members):
            is_record = scanner.peek() in ("{", "[")
            place = Place(scanner.line, f"{key}[{index}]")
            held.append(self._record(place) if is_record else scanner.value())
            if scanner.characters > limit:
                return False
        return True

    def _stream(
        self, members: Iterator[None], held: list[Any], place: Place, around: dict[str, Any]
    ) -> Items:
        for index, value in enumerate(held):
            yield from self._shapes.drafts(
                value, Place(place.line, f"{place.path}[{index}]"), around
            )
        for index, _ in enumerate(members, len(held)):
            yield from self._element(f"{place.path}[{index}]", around)
