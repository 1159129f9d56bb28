"""The bytes of a file or a pipe."""

import os
import select
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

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
        """In bytes. A pipe has none, and can be read only once."""
        self.bytes_read = 0

    def chunks(self) -> Iterator[bytes]:
        """From the start. Never blocks for long: a silent pipe gives empty chunks."""
        if self.size is not None:
            os.lseek(self._descriptor, self._start, os.SEEK_SET)
        self.bytes_read = 0
        while True:
            if not select.select([self._descriptor], [], [], _WAIT_SECONDS)[0]:
                yield b""
            elif chunk := os.read(self._descriptor, CHUNK_BYTES):
                self.bytes_read += len(chunk)
                yield chunk
            else:
                return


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
        raise InvalidInputError(f"{name} is a folder. Name a file in it.") from None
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
