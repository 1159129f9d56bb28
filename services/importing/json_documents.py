"""Reads JSON that is not a value a line: an array, an object around one, or several of those."""

from collections.abc import Iterator
from typing import Any

from afterlog.services.importing.decoding import Text
from afterlog.services.importing.entries import BadLine, Draft, Drafts, Place, in_pieces
from afterlog.services.importing.json_scanner import Scanner
from afterlog.services.importing.shapes import Shapes
from afterlog.services.importing.unpacking import BrokenStreamError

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
