"""The backup file. docs/backup.md describes it for other programs.

"afterlog backup 2\\n" | frames | SHA-256 of all before it (32 bytes)
frame: kind (1 byte) | key length (4) | value length (4) | key | value
"""

import base64
import gzip
import hashlib
import io
import re
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from enum import Enum
from pathlib import Path
from typing import IO, NamedTuple, cast

import orjson

from afterlog.api.base import Result
from afterlog.errors import CorruptDataError, InvalidInputError, NewerFormatError
from afterlog.streams.crypto.ciphers import StoreSecret, unsigned
from afterlog.streams.log.port import Record, StoredKey

FORMAT = 2
"""Format 1 has no frames of the erasure log."""
MAGIC = b"afterlog backup %d\n" % FORMAT

_ANY_MAGIC = re.compile(rb"afterlog backup ([0-9]+)\n")
_SIZES = struct.Struct(">cII")
_LARGEST_FRAME = 64 * 1024 * 1024
_DIGEST_BYTES = 32


class Kind(bytes, Enum):
    """In the order in which they come."""

    CONTROL = b"C"
    EVENT = b"E"
    ERASURE = b"X"
    KEY = b"K"
    END = b"Z"


class Frame(NamedTuple):
    kind: Kind
    key: bytes
    value: bytes


class FrameWriter:
    def __init__(self) -> None:
        self._digest = hashlib.sha256(MAGIC)

    def encode(self, frames: Iterable[Frame]) -> bytes:
        data = b"".join(
            _SIZES.pack(kind.value, len(key), len(value)) + key + value
            for kind, key, value in frames
        )
        self._digest.update(data)
        return data

    def digest(self) -> bytes:
        return self._digest.digest()


class FrameReader:
    """Until the last frame has been given, nothing that it gave can be trusted."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file = file
        self._name = name
        self._digest = hashlib.sha256()
        self.body_digest = b""
        """Of all before the end frame, once that has been read."""

    def __iter__(self) -> Iterator[Frame]:
        self._check_magic()
        while True:
            before = self._digest.digest()
            frame = self._frame()
            if frame.kind is Kind.END:
                self.body_digest = before
                self._check_digest()
                yield frame
                return
            yield frame

    def _check_magic(self) -> None:
        line = self._file.readline(64)
        self._digest.update(line)
        if (found := _ANY_MAGIC.fullmatch(line)) and 1 <= int(found[1]) <= FORMAT:
            return
        if found and int(found[1]) > FORMAT:
            raise NewerFormatError(
                f"{self._name} has backup format {int(found[1])}, and this release of Afterlog "
                f"reads up to {FORMAT}. Upgrade Afterlog."
            )
        if MAGIC.startswith(line):
            raise self._damaged("it is cut short" if line else "it is empty")
        if b"afterlog" in line.replace(b"\0", b""):
            raise self._damaged("it was changed as if it were text. Copy it as binary")
        raise InvalidInputError(
            f"{self._name} is not a backup made by `afterlog export`. If it is an archive, unpack "
            "it first. If it holds messages, use `afterlog import`."
        )

    def _frame(self) -> Frame:
        letter, key_size, value_size = _SIZES.unpack(self._take(_SIZES.size))
        if letter not in b"CXEKZ" or key_size + value_size > _LARGEST_FRAME:
            raise self._damaged(f"it makes no sense near byte {self._file.tell():,}")
        return Frame(Kind(letter), self._take(key_size), self._take(value_size))

    def _check_digest(self) -> None:
        expected = self._digest.digest()
        if self._take(_DIGEST_BYTES) != expected:
            raise self._damaged("its checksum does not match")
        if self._file.read(1):
            raise self._damaged("something has been added at its end")

    def _take(self, size: int) -> bytes:
        data = self._file.read(size)
        if len(data) < size:
            raise self._damaged(f"it is cut short at byte {self._file.tell():,}")
        self._digest.update(data)
        return data

    def _damaged(self, how: str) -> CorruptDataError:
        return CorruptDataError(f"{self._name} is not a whole backup: {how}.")


def key_frame(key: StoredKey) -> Frame:
    wrapped = None if key.wrapped is None else base64.b64encode(key.wrapped).decode()
    value = orjson.dumps([key.subject_hash, key.session_hash, wrapped])
    return Frame(Kind.KEY, key.id.encode(), value)


def stored_key(frame: Frame) -> StoredKey:
    subject_hash, session_hash, wrapped = orjson.loads(frame.value)
    material = None if wrapped is None else base64.b64decode(wrapped)
    return StoredKey(frame.key.decode(), subject_hash, session_hash, material)


class Summary(Result):
    """The last frame of a backup: what it holds, signed together with all before it."""

    store: str
    taken_at: datetime
    partitions: int
    control_records: int
    records: int
    keys: int
    destroyed_keys: int


def end_frame(summary: Summary, body_digest: bytes, secret: StoreSecret) -> Frame:
    return Frame(Kind.END, b"", secret.sign(body_digest, summary.model_dump_json().encode()))


def summary_of(end: Frame) -> Summary:
    try:
        return Summary.model_validate_json(unsigned(end.value))
    except ValueError:
        raise _altered() from None


def check_signature(end: Frame, body_digest: bytes, secret: StoreSecret) -> None:
    """Anyone can mend a checksum after dropping a record. This needs the master key."""
    try:
        secret.verify(body_digest, end.value)
    except CorruptDataError:
        raise _altered() from None


def _altered() -> CorruptDataError:
    return CorruptDataError("The backup has been altered since it was taken.")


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
