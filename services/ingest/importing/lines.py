"""The numbered lines of a source."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from afterlog.api.validation import MAX_MESSAGE_BYTES
from afterlog.errors import InvalidInputError
from afterlog.services.ingest.importing.entries import Remarks
from afterlog.services.ingest.importing.unpacking import CHUNK_BYTES, BrokenStreamError, peek

# From bytes to text. Bytes that do not decode are marked, so that only their line is lost.


UNDECODABLE = "\udbff"
"""A lone surrogate, which no sound text holds. Nor is it half of any emoji."""
NAME_THE_ENCODING = "name the file's encoding, as in --encoding cp1252, big5 or gb18030"

_MARK_ERRORS = "afterlog-mark"
codecs.register_error(_MARK_ERRORS, lambda error: (UNDECODABLE, error.end))

# A byte order mark, or the zero bytes that go with a first character in ASCII.
_SIGNATURES = {
    "utf-8": re.compile(rb"\xef\xbb\xbf"),
    "utf-32-le": re.compile(rb"\xff\xfe\0\0|[^\0]\0\0\0"),
    "utf-32-be": re.compile(rb"\0\0\xfe\xff|\0\0\0[^\0]"),
    "utf-16-le": re.compile(rb"\xff\xfe|[^\0]\0[^\0]\0"),
    "utf-16-be": re.compile(rb"\xfe\xff|\0[^\0]\0[^\0]"),
}
_THREE_BYTES_OR_MORE = re.compile("[^\0-\u07ff]")
_CONVINCING_CHARACTERS = 4
# First bytes in GB2312, which has the 3,755 commonest characters in rows of their own.
_COMMON_ROWS, _PUNCTUATION_ROWS, _LAST_KOREAN_ROW = range(0xB0, 0xD8), range(0xA1, 0xA4), 0xC8


class Text:
    """The characters of an input. Every kind of line ending becomes a line feed."""

    def __init__(
        self, chunks: Iterator[bytes], named: str | None, source: str, remarks: Remarks
    ) -> None:
        try:
            head, chunks = peek(chunks, 4)
        except BrokenStreamError as error:
            raise InvalidInputError(f"Nothing can be read from {source}: {error}.") from None
        self.encoding = _stated_encoding(head, named, source)
        """None while UTF-8 is only a guess."""
        self._remarks = remarks
        self.chunks = self._decoded(chunks)

    @property
    def undecodable(self) -> str:
        return f"not valid {(self.encoding or 'utf-8').upper()}; {NAME_THE_ENCODING}"

    def opening(self, is_enough: Callable[[str], bool]) -> str:
        """Looks ahead, and leaves `chunks` as they were."""
        text = ""
        try:
            for chunk in self.chunks:
                text += chunk
                if is_enough(text):
                    break
        except BrokenStreamError as error:
            self.chunks = _failing(error)
        self.chunks = chain([text], self.chunks)
        return text

    def _decoded(self, chunks: Iterator[bytes]) -> Iterator[str]:
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        while self.encoding is None and (chunk := next(chunks, None)) is not None:
            if not chunk.isascii():
                chunks = self._guess(chunk, chunks)
                break
            yield newlines.decode(chunk.decode())
        decoder = codecs.getincrementaldecoder(self.encoding or "utf-8")(_MARK_ERRORS)
        for chunk in chunks:
            yield newlines.decode(decoder.decode(chunk))
        yield newlines.decode(decoder.decode(b"", final=True), final=True)

    def _guess(self, chunk: bytes, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """A full chunk may end just after its first such byte, so the next is judged with it."""
        if len(chunk) >= CHUNK_BYTES:
            try:
                chunk += next(chunks, b"")
            except BrokenStreamError as error:
                chunks = _failing(error)
        if _strictly(chunk, "utf-8") is None and _is_chinese(_strictly(chunk, "gb18030")):
            self.encoding = "gb18030"
            self._remarks.note("The text is read as GBK (GB18030).")
        return chain([chunk], chunks)


def _failing(error: Exception) -> Iterator[Any]:
    yield from ()
    raise error


def _stated_encoding(head: bytes, named: str | None, source: str) -> str | None:
    """What the input's first bytes prove, else what was named."""
    encoding = _known(named) if named else None
    for signed, signature in _SIGNATURES.items():
        if signature.match(head):
            return signed
    if encoding and not encoding.startswith("utf-8") and _is_plainly_utf8(head):
        raise InvalidInputError(f"{source} is in UTF-8, not {named}. Leave out --encoding.")
    return encoding


def may_be_utf8_by_chance(text: str) -> bool:
    """Other encodings often make valid two-byte UTF-8: 谢谢 in GBK reads as лл."""
    return not text.isascii() and not _THREE_BYTES_OR_MORE.search(text)


def _known(name: str) -> str:
    try:
        "{}".encode(name, _MARK_ERRORS)  # Unlike a look-up, this refuses codecs such as base64.
    except (LookupError, ValueError):
        raise InvalidInputError(
            f"--encoding {name} is not known. Try utf-8, gb18030 (for GBK), big5 or cp1252."
        ) from None
    # Given no byte order mark, these two would fail rather than choose an order.
    encoding = codecs.lookup(name).name
    return f"{encoding}-le" if encoding in ("utf-16", "utf-32") else encoding


def _strictly(data: bytes, encoding: str) -> str | None:
    try:
        return codecs.getincrementaldecoder(encoding)().decode(data)
    except UnicodeDecodeError:
        return None


def _is_plainly_utf8(head: bytes) -> bool:
    text = _strictly(head, "utf-8") or ""
    return len(_THREE_BYTES_OR_MORE.findall(text)) >= _CONVINCING_CHARACTERS


def _is_chinese(text: str | None) -> bool:
    """Much else is valid GBK too, but then it reads as rare characters, or as too few kinds."""
    codes = [character.encode("gb18030") for character in text or "" if not character.isascii()]
    rows = [code[0] if len(code) == 2 and code[1] > 0xA0 else 0 for code in codes]
    common = [row for row in rows if row in _COMMON_ROWS]
    punctuation = sum(row in _PUNCTUATION_ROWS for row in rows)
    is_korean = len(common) >= 8 and max(common) <= _LAST_KOREAN_ROW
    return len(common) >= 2 and len(common) + punctuation >= 0.85 * len(rows) and not is_korean


MAX_LINE_CHARACTERS = 3 * MAX_MESSAGE_BYTES
"""Room for the largest message with all that is not ASCII written as escapes."""

_TOO_LONG = f"too long: the limit is {MAX_MESSAGE_BYTES // 1024} KiB a message"
# Joined files have byte order marks in the middle, and DOS ended a file with Ctrl-Z.
BLANKS = " \t\f\xa0\u3000\ufeff\x1a"
ASIDES = ("```", "//")
"""These start a code fence or a comment, which is a bad line and says nothing of the format."""


class Line(NamedTuple):
    number: int
    text: str
    problem: str | None = None
    """Why it cannot be used. The text may then be only a part."""


def read_lines(text: Text) -> Iterator[list[Line]]:
    return _refuse_doubtful(_refuse_undecodable(_split(text.chunks), text), text)


def _split(texts: Iterator[str]) -> Iterator[list[Line]]:
    number, unfinished = 1, ""
    try:
        for text in texts:
            *finished, unfinished = (unfinished + text).split("\n")
            # The rest of a giant line is let go as it arrives. What is kept is still too long.
            unfinished = unfinished[: MAX_LINE_CHARACTERS + 1]
            yield _numbered(finished, number)
            number += len(finished)
    except BrokenStreamError as error:
        yield [Line(number, unfinished, str(error))]
    else:
        yield _numbered([unfinished], number)


def _numbered(texts: list[str], first: int) -> list[Line]:
    return [
        Line(number, text[:100], _TOO_LONG)
        if len(text) > MAX_LINE_CHARACTERS
        else Line(number, text)
        for number, text in enumerate(texts, first)
    ]


def _refuse_undecodable(pieces: Iterator[list[Line]], text: Text) -> Iterator[list[Line]]:
    for lines in pieces:
        problem = text.undecodable
        yield [
            line._replace(problem=line.problem or problem) if UNDECODABLE in line.text else line
            for line in lines
        ]


def _refuse_doubtful(pieces: Iterator[list[Line]], text: Text) -> Iterator[list[Line]]:
    """Where most lines beyond ASCII are not UTF-8, those that pass for it are not believed."""
    problem = f"probably not UTF-8, like the lines around it; {NAME_THE_ENCODING}, or utf-8"
    sound = unsound = 0
    for lines in pieces:
        undecodable = [UNDECODABLE in line.text for line in lines if not line.text.isascii()]
        unsound += undecodable.count(True)
        sound += undecodable.count(False)
        yield [
            line._replace(problem=line.problem or problem)
            if text.encoding is None and unsound >= sound and may_be_utf8_by_chance(line.text)
            else line
            for line in lines
        ]
