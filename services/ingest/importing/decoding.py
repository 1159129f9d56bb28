"""From bytes to text, and to numbered lines. Bytes that do not decode cost only their line."""

import codecs
import io
import json
import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import AnyStr, NamedTuple

from afterlog.api.validation import MAX_MESSAGE_BYTES
from afterlog.errors import InvalidInputError
from afterlog.services.ingest.importing.entries import Remarks, quoted
from afterlog.services.ingest.importing.unpacking import CHUNK_BYTES, BrokenStreamError, peek

UNDECODABLE = "\udbff"
"""Marks bytes that did not decode. No sound text holds it, nor is it half of any emoji."""
NAME_THE_ENCODING = "name the file's encoding, as in --encoding cp1252, big5 or gb18030"
MAX_LINE_CHARACTERS = 3 * MAX_MESSAGE_BYTES
"""Room for the largest message with all that is not ASCII written as escapes."""
# Joined files have byte order marks in the middle, and DOS ended a file with Ctrl-Z.
BLANKS = " \t\f\xa0\u3000\ufeff\x1a"
ASIDES = ("```", "//")
"""These start a code fence or a comment, which is a bad line and says nothing of the format."""

_TOO_LONG = f"too long: the limit is {MAX_MESSAGE_BYTES // 1024} KiB a message"
_MARK_ERRORS = "afterlog-mark"
codecs.register_error(_MARK_ERRORS, lambda error: (UNDECODABLE, error.end))

_USUAL = ("cp1252", "gb18030")
_WINDOWS = (f"cp{page}" for page in (874, 932, 949, 1250, 1251, 1253, 1254, 1255, 1256, 1257))
_LEGACY = (*_USUAL, *_WINDOWS, "big5hkscs", "euc_jis_2004")
_CLEAR_LEAD = 1.4
_SAMPLE_BYTES = 2**20
_LONG_ASCII = re.compile(rb"(?<=[ -~]{10})[ -~]+(?=[ -~]{10})")
_BEYOND_ASCII = re.compile("[^\0-\x7f]")
_WIDE_IN_UTF8 = re.compile("[^\0-\u07ff]")


class Text:
    """The characters of an input. Every kind of line ending becomes a line feed."""

    def __init__(
        self, chunks: Iterator[bytes], named: str | None, source: str, remarks: Remarks
    ) -> None:
        try:
            head, chunks = peek(chunks, 4)
        except BrokenStreamError as error:
            raise InvalidInputError(f"Nothing can be read from {source}: {error}.") from None
        self._remarks = remarks
        self._doubt: str | None = None
        self._encoding = _stated_encoding(head, named, source)
        self.chunks = self._decoded(chunks)

    @property
    def undecodable(self) -> str:
        encoding = (self._encoding or "utf-8").upper().removesuffix("-SIG")
        return self._doubt or f"not valid {encoding}; {NAME_THE_ENCODING}"

    def opening(self, is_enough: Callable[[str], bool]) -> str:
        """Looks ahead, and leaves `chunks` as they were."""
        text = ""
        try:
            for chunk in self.chunks:
                text += chunk
                if is_enough(text):
                    break
        except BrokenStreamError as error:
            self.chunks = _failing(error, "")
        self.chunks = chain([text], self.chunks)
        return text

    def _decoded(self, chunks: Iterator[bytes]) -> Iterator[str]:
        newlines, is_stated = io.IncrementalNewlineDecoder(None, True), bool(self._encoding)
        while self._encoding is None and (chunk := next(chunks, None)) is not None:
            if chunk.isascii():
                yield newlines.decode(chunk.decode())
            else:
                sample, chunks = _at_hand(chunk, chunks)
                self._encoding = self._detected(sample)
        encoding = self._encoding or "utf-8"
        decoder = codecs.getincrementaldecoder(encoding)(_MARK_ERRORS)
        for chunk in chunks:
            text = newlines.decode(decoder.decode(chunk))
            yield text if is_stated or encoding not in _LEGACY else _without_utf8(text, encoding)
        yield newlines.decode(decoder.decode(b"", final=True), final=True)

    def _detected(self, sample: bytes) -> str:
        text = _as_utf8(sample)
        if len(_BEYOND_ASCII.findall(text)) >= 3 * text.count(UNDECODABLE):  # At worst damaged.
            return "utf-8"
        import chardet  # Its models are slow to load.

        # Keys, ids and times would drown the few words that tell.
        cells = (cell for cell in re.split(rb'[\0-\x1f",;]+', sample) if not cell.isascii())
        words = _LONG_ASCII.sub(b"", b" ".join(cells))
        first, *others = chardet.detect_all(
            words, ignore_threshold=True, include_encodings=_LEGACY, compat_names=False
        )
        best = first["encoding"] or "ascii"
        near = (
            e["encoding"] for e in others if e["confidence"] * _CLEAR_LEAD >= first["confidence"]
        )
        text = words.decode(best, "replace")
        rival = next(
            (name for name in near if name and words.decode(name, "replace") != text), None
        )
        if rival and best not in _USUAL:
            self._doubt = (
                f"not valid UTF-8, and could be in {best} or {rival}; name the file's encoding, "
                f"as in --encoding {rival if rival in _USUAL else best}"
            )
            return "ascii"
        telling = "".join(dict.fromkeys(_BEYOND_ASCII.findall(text)))
        self._remarks.note(
            f"The text is read as {best.upper()}, with characters such as {quoted(telling[:12])}. "
            "If those are wrong, give --encoding."
        )
        return best


def _at_hand(sample: bytes, chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """What can be read without waiting, and the chunks with all of that back in front."""
    try:
        while len(sample) < _SAMPLE_BYTES and (more := next(chunks, b"")):
            sample += more
    except BrokenStreamError as error:
        chunks = _failing(error, b"")
    parts = (sample[n : n + CHUNK_BYTES] for n in range(0, len(sample), CHUNK_BYTES))
    return sample, chain(parts, chunks)


def _failing(error: Exception, nothing: AnyStr) -> Iterator[AnyStr]:
    yield nothing
    raise error


def _stated_encoding(head: bytes, named: str | None, source: str) -> str | None:
    """What a byte order mark or zero bytes prove, else what was named."""
    encoding = _known(named) if named else None
    if (proven := json.detect_encoding(head)) != "utf-8":
        return proven
    text = _as_utf8(head)
    is_plainly_utf8 = UNDECODABLE not in text and len(_WIDE_IN_UTF8.findall(text)) >= 4
    if encoding and not encoding.startswith("utf-8") and is_plainly_utf8:
        raise InvalidInputError(f"{source} is in UTF-8, not {named}. Leave out --encoding.")
    return encoding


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


def _as_utf8(data: bytes) -> str:
    return codecs.getincrementaldecoder("utf-8")(_MARK_ERRORS).decode(data)


def _without_utf8(text: str, encoding: str) -> str:
    """Marks what was joined on from a file in UTF-8, which would otherwise be read as Ã©."""

    def marked(part: str) -> str:
        # 谢谢 in GBK is valid UTF-8 too, but not as fewer characters.
        other = None if part.isascii() else part.encode(encoding, "ignore").decode(errors="replace")
        is_utf8 = other and "\ufffd" not in other and len(other) < len(part)
        return _BEYOND_ASCII.sub(UNDECODABLE, part) if is_utf8 else part

    return "".join(map(marked, re.split('(["\n])', text)))


class Line(NamedTuple):
    number: int
    text: str
    problem: str | None = None
    """Why it cannot be used. The text may then be only a part."""


def read_lines(text: Text) -> Iterator[list[Line]]:
    def line(number: int, words: str) -> Line:
        if len(words) > MAX_LINE_CHARACTERS:
            return Line(number, words[:100], _TOO_LONG)
        return Line(number, words, text.undecodable if UNDECODABLE in words else None)

    number, unfinished = 1, ""
    try:
        for chunk in text.chunks:
            *finished, unfinished = (unfinished + chunk).split("\n")
            # The rest of a giant line is let go as it arrives. What is kept is still too long.
            unfinished = unfinished[: MAX_LINE_CHARACTERS + 1]
            yield [line(*each) for each in enumerate(finished, number)]
            number += len(finished)
    except BrokenStreamError as error:
        yield [Line(number, unfinished, str(error))]
    else:
        yield [line(number, unfinished)]
