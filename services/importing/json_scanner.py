"""Steps through JSON text that may be larger than memory, a value at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any

from afterlog.services.importing.decoding import UNDECODABLE, Text
from afterlog.services.importing.lines import ASIDES, BLANKS
from afterlog.services.importing.unpacking import BrokenStreamError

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
