"""The bytes of a file or a pipe."""

import os
import select
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from afterlog.streams.errors import InvalidInputError, NotFoundError

STANDARD_INPUT = "-"
CHUNK_BYTES = 64 * 1024

_WAIT_SECONDS = 0.2


class Source:
    def __init__(self, name: str, descriptor: int) -> None:
        self.name = name
        self._descriptor = descriptor
        details = os.fstat(descriptor)
        is_file = stat.S_ISREG(details.st_mode)
        self._start = os.lseek(descriptor, 0, os.SEEK_CUR) if is_file else 0
        self.size = details.st_size - self._start if is_file else None
        """In bytes. A pipe has none, and can be read only once. A file can have many readers."""
        self._bytes_read = 0
        self._in_order = True
        self._stopped = False

    @property
    def is_pipe(self) -> bool:
        return self.size is None

    @property
    def share_read(self) -> float | None:
        """Unknown for a pipe, and for a file that is not read in order."""
        return self._bytes_read / self.size if self.size and self._in_order else None

    def chunks(self) -> Iterator[bytes]:
        """From the start. Never blocks for long: a silent pipe gives empty chunks."""
        done = 0
        while not self._stopped:
            if self.size is not None:
                chunk = os.pread(self._descriptor, CHUNK_BYTES, self._start + done)
            elif select.select([self._descriptor], [], [], _WAIT_SECONDS)[0]:
                chunk = os.read(self._descriptor, CHUNK_BYTES)
            else:
                yield b""
                continue
            if not chunk:
                return
            self._bytes_read = done = done + len(chunk)
            yield chunk
        raise InterruptedError

    def file(self) -> BinaryIO:
        """For formats that are not read from start to end."""
        self._in_order = False
        return os.fdopen(self._descriptor, "rb", buffering=0, closefd=False)

    def stop(self) -> None:
        """Ends a read that another thread is waiting in."""
        self._stopped = True


@contextmanager
def open_source(name: str) -> Iterator[Source]:
    if name == STANDARD_INPUT:
        if sys.stdin is None:
            raise InvalidInputError("Standard input is closed. Name a file, or pipe one in.")
        yield Source("standard input", sys.stdin.fileno())
        return
    try:
        file = Path(name).open("rb", buffering=0)  # noqa: SIM115 - closed below.
    except FileNotFoundError:
        raise NotFoundError(f"There is no file {name}.") from None
    except IsADirectoryError:
        raise InvalidInputError(f"{name} is a folder. Name files in it, as in {name}/*.") from None
    except OSError as error:
        raise InvalidInputError(f"Cannot read {name}: {error.strerror}.") from None
    with file:
        yield Source(name, file.fileno())


def peek(chunks: Iterator[bytes], size: int) -> tuple[bytes, Iterator[bytes]]:
    """At least `size` bytes, if there are so many, and the chunks as they were before."""
    head = b""
    for chunk in chunks:
        head += chunk
        if len(head) >= size:
            break
    return head, chain([head], chunks)
