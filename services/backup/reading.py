"""Opens a backup file, and checks the whole of it before any of it is used."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from afterlog.services.backup.frames import Frame, FrameReader, Kind
from afterlog.services.backup.summary import Summary, summary_of
from afterlog.streams.errors import CorruptDataError, InvalidInputError
from afterlog.streams.log import Record

_GZIP = b"\x1f\x8b"


@dataclass(frozen=True, slots=True)
class Backup:
    """A file whose checksum held when it was read."""

    path: Path
    summary: Summary
    control: list[Record]
    body_digest: bytes
    end: Frame

    def frames(self) -> Iterator[Frame]:
        """Reads it again, and fails at the end if it is not the same."""
        with _opened(self.path) as file:
            reader = FrameReader(file, str(self.path))
            yield from reader
        if reader.body_digest != self.body_digest:
            raise CorruptDataError(f"{self.path} changed while it was being restored.")


def check_backup(path: Path) -> Backup:
    control = []
    with _opened(path) as file:
        reader = FrameReader(file, str(path))
        for frame in reader:
            if frame.kind is Kind.CONTROL:
                control.append(Record(frame.key, frame.value))
    return Backup(path, summary_of(frame), control, reader.body_digest, frame)


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with _regular_file(path) as file:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if _is_gzip(file) else file
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise CorruptDataError(f"{path} is not a whole backup: gzip cannot unpack it.") from None


def _is_gzip(file: io.BufferedReader) -> bool:
    return file.peek(len(_GZIP)).startswith(_GZIP)


def _regular_file(path: Path) -> io.BufferedReader:
    if str(path) == "-" or (path.exists() and not path.is_file()):
        raise InvalidInputError(
            f"{path} is not a file. A backup is read twice, to check it and to restore it, so it "
            "cannot come from a pipe."
        )
    try:
        return path.open("rb")
    except OSError as error:
        raise InvalidInputError(f"Cannot read {path}: {error.strerror}.") from None
