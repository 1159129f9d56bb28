"""Writes results to stdout and all else to stderr. Stored text is never obeyed, only shown."""

import io
import logging
import os
import re
import sys
from functools import lru_cache
from typing import IO

from rich.console import Console
from rich.text import Text

_PIPE_WIDTH = 200
# Control characters, apart from tab and line feed, and those that reorder or break a line.
_UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(f"{record.levelname.capitalize()}: {self.format(record)}", "yellow")


def prepare() -> None:
    """Once for a process."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.getLogger("afterlog").addHandler(_Notes(logging.WARNING))


@lru_cache(maxsize=2)
def console(stream: IO[str]) -> Console:
    """One for each stream, so that a note is printed above a progress bar and not into it."""
    # Without this, a pipe's lines would be wrapped to the terminal that stdin or stderr is on.
    width = None if stream.isatty() or "COLUMNS" in os.environ else _PIPE_WIDTH
    return _Console(file=stream, width=width, markup=False, emoji=False, highlight=False)


def visible(text: str) -> str:
    """Spells out the characters that a terminal would act on."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def plain(text: str, style: str = "") -> Text:
    return Text(visible(text), style)


def say(text: str) -> None:
    console(sys.stdout).print(plain(text), soft_wrap=True)


def note(text: str, style: str = "") -> None:
    console(sys.stderr).print(plain(text, style), soft_wrap=True)


def write_exact(text: str) -> None:
    """A file or a pipe gets the text's own bytes and no more. A terminal gets it made safe."""
    if sys.stdout.isatty():
        say(text.removesuffix("\n"))
        return
    _write(text)
    if text and not text.endswith("\n"):
        note("")  # Where both streams end up in one place, the notes start on a line of their own.


def write_json(document: str) -> None:
    """Takes JSON on one line. What is escaped here reads back the same."""
    _write(_UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", document) + "\n")


def _write(text: str) -> None:
    sys.stdout.flush()
    data = memoryview(text.encode())
    while data:  # Under `python -u`, a write may take only a part.
        data = data[sys.stdout.buffer.write(data) :]
    sys.stdout.buffer.flush()
