"""Undoes gzip, which is known by its first bytes and not by the file's name."""

import zlib
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import chain

from afterlog.services.importing.source import CHUNK_BYTES, Source
from afterlog.streams.errors import InvalidInputError

ZIP = b"PK\x03\x04"

_GZIP = b"\x1f\x8b"
_GZIP_FRAMING = 16 + zlib.MAX_WBITS
_OTHER_FORMATS = {
    ZIP: "a workbook or a zip archive, which can only be imported from a named file",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook. Save it as .xlsx or CSV",
    b"%PDF": "a PDF. Export CSV or JSON instead",
    b"BZh": "compressed with bzip2. Unpack it first",
    b"\xfd7zX": "compressed with xz. Unpack it first",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard. Unpack it first",
    b"PAR1": "a Parquet file. Convert it to JSON Lines or CSV",
}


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
    # The gzip module waits for a whole buffer, which would hold back the lines of a slow pipe.
    head = b""
    while True:
        rest = yield from _member(chain([head], chunks))
        head = yield from _past_padding(chain([rest], chunks))
        if not head:
            return
        if not _GZIP.startswith(head[:2]):
            raise BrokenStreamError("something that is not gzip follows the gzip data")


def _member(chunks: Iterator[bytes]) -> Generator[bytes, None, bytes]:
    """Unpacks one of the parts that `cat a.gz b.gz` joins, and returns the bytes after it."""
    inflater = zlib.decompressobj(_GZIP_FRAMING)
    for chunk in chunks:
        while True:
            try:
                data = inflater.decompress(chunk, CHUNK_BYTES)
            except zlib.error as error:
                raise _DamagedError(f"the gzip data is damaged ({error})") from None
            yield data
            if inflater.eof:
                return inflater.unused_data
            chunk = inflater.unconsumed_tail
            if not chunk and len(data) < CHUNK_BYTES:
                break
    raise BrokenStreamError("the gzip data is cut short here, so the rest is missing")


def _past_padding(chunks: Iterator[bytes]) -> Generator[bytes, None, bytes]:
    for chunk in chunks:
        if rest := chunk.lstrip(b"\0"):
            return rest
        yield b""
    return b""
