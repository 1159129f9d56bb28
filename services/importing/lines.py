"""The numbered lines of a source."""

from collections.abc import Iterator
from typing import NamedTuple

from afterlog.services.importing.decoding import (
    NAME_THE_ENCODING,
    UNDECODABLE,
    Text,
    may_be_utf8_by_chance,
)
from afterlog.services.importing.unpacking import BrokenStreamError
from afterlog.services.limits import MAX_MESSAGE_BYTES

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
