"""Finds what to import in a zip archive."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from zipfile import BadZipFile, ZipFile

from afterlog.services.importing.source import CHUNK_BYTES, Source
from afterlog.streams.errors import InvalidInputError

_OPENMEMORY_EXPORT = "memories.json"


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
