"""The bytes of a file or a pipe, out of gzip or a zip archive."""

import gzip
import io
import os
import select
import stat
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO
from zipfile import BadZipFile, ZipFile

from afterlog.errors import InvalidInputError, NotFoundError

STANDARD_INPUT = "-"
CHUNK_BYTES = 64 * 1024
ZIP = b"PK\x03\x04"

_WAIT_SECONDS = 0.2
_OPENMEMORY_EXPORT = "memories.json"
_GZIP = b"\x1f\x8b"
_OTHER_FORMATS = {
    ZIP: "a workbook or a zip archive, which can only be imported from a named file",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook. Save it as .xlsx or CSV",
    b"%PDF": "a PDF. Export CSV or JSON instead",
    b"BZh": "compressed with bzip2. Unpack it first",
    b"\xfd7zX": "compressed with xz. Unpack it first",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard. Unpack it first",
    b"PAR1": "a Parquet file. Convert it to JSON Lines or CSV",
}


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


class BrokenStreamError(Exception):
    """Nothing more can be read. The text says why, of the line at which it happened."""


class _DamagedError(BrokenStreamError):
    """What has been read may be wrong too."""


def unpacked(source: Source, head: bytes, chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Takes what `peek` gave."""
    for magic, what in _OTHER_FORMATS.items():
        if head.startswith(magic):
            raise InvalidInputError(f"{source.name} is {what}.")
    if not head.startswith(_GZIP):
        return chunks
    if source.size is None:
        return _gunzip(chunks)
    _refuse_damage(source.name, chunks)
    return _gunzip(source.chunks())


def _refuse_damage(name: str, chunks: Iterator[bytes]) -> None:
    """The checksum comes last, when a garbled message would already have taken its id for good."""
    with suppress(BrokenStreamError):  # What comes before a clean cut is sound.
        try:
            for _ in _gunzip(chunks):
                pass
        except _DamagedError as error:
            raise InvalidInputError(
                f"Nothing was imported from {name}: {error}. Get a new copy, or unpack what is "
                "left with gzip -dc and look it over."
            ) from None


def _gunzip(chunks: Iterator[bytes]) -> Iterator[bytes]:
    try:
        with gzip.open(io.BufferedReader(_AsFile(chunks))) as file:
            yield from iter(lambda: file.read1(CHUNK_BYTES), b"")
    except EOFError:
        raise BrokenStreamError("the gzip data is cut short here, so the rest is missing") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise _DamagedError(f"the gzip data is damaged ({error})") from None


class _AsFile(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._chunk = filter(None, chunks), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (count := self._chunk.readinto(buffer)):
            self._chunk = io.BytesIO(next(self._chunks, b""))
        return count or self._chunk.readinto(buffer)


def open_archive(source: Source) -> ZipFile:
    """Its checksums are tested first, as a garbled message would take its id for good."""
    try:
        archive = ZipFile(source.file())
        if damaged := archive.testzip():
            raise BadZipFile(f"{damaged} fails its checksum")
    except Exception as error:  # noqa: BLE001 (each kind of compression has errors of its own)
        raise InvalidInputError(f"Nothing can be read from {source.name}: {error}.") from None
    return archive


def is_workbook(archive: ZipFile) -> bool:
    return "xl/workbook.xml" in archive.namelist()


def only_member(archive: ZipFile, source: str) -> Iterator[bytes]:
    paths = {info: PurePosixPath(info.filename) for info in archive.infolist() if not info.is_dir()}
    files = [info for info, path in paths.items() if not path.name.startswith(".")]
    files = [info for info in files if paths[info].name == _OPENMEMORY_EXPORT] or files
    if len(files) != 1 or paths[files[0]].suffix.lower() in (".gz", ".xlsx", ".zip"):
        raise InvalidInputError(
            f"{source} is a zip archive, but neither an .xlsx workbook nor one file of text. "
            "Unpack it and import its files, or save it as .xlsx or CSV."
        )
    member = archive.open(files[0])
    return iter(lambda: member.read(CHUNK_BYTES), b"")
