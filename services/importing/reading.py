"""From a source to entries: unpack, decode, tell the format, find the messages, settle values."""

from collections.abc import Iterator
from itertools import chain

from afterlog.services.importing.archives import is_workbook, only_member, open_archive
from afterlog.services.importing.decoding import Text
from afterlog.services.importing.delimited import read_rows
from afterlog.services.importing.entries import BadLine, Draft, Drafts, Piece, Remarks
from afterlog.services.importing.formats import detect_format
from afterlog.services.importing.json_documents import read_json_documents
from afterlog.services.importing.json_lines import read_values
from afterlog.services.importing.options import ImportOptions
from afterlog.services.importing.shapes import Shapes
from afterlog.services.importing.source import Source, peek
from afterlog.services.importing.tables import read_table
from afterlog.services.importing.times import Times
from afterlog.services.importing.unpacking import ZIP, unpacked
from afterlog.services.importing.values import Values
from afterlog.streams.errors import InvalidInputError


def read_source(source: Source, options: ImportOptions, remarks: Remarks) -> Iterator[Piece]:
    """An input that cannot be read as it stands is refused at once, before a store is opened."""

    def all_times() -> Iterator[object]:
        if source.size is not None:
            for drafts in _drafts(source, options, Remarks()):
                yield from (d.message.get("at") for d in drafts if isinstance(d, Draft))

    values = Values(options, Times(options, remarks, all_times))
    pieces = (list(map(values.entry, drafts)) for drafts in _drafts(source, options, remarks))
    opening: Piece = next(filter(None, pieces), [])
    bad = [item for item in opening if isinstance(item, BadLine)]
    if len(bad) == len(opening) and (first := next((b for b in bad if b.needs_option), None)):
        raise InvalidInputError(f"{source.name}, line {first.line}: {first.reason}.")
    return chain([opening], pieces)


def _drafts(source: Source, options: ImportOptions, remarks: Remarks) -> Iterator[Drafts]:
    head, chunks = peek(source.chunks(), len(ZIP))
    if not head.startswith(ZIP) or source.size is None:
        return _from_text(unpacked(source, head, chunks), source.name, options, remarks)
    archive = open_archive(source)
    if not is_workbook(archive):
        return _from_text(only_member(archive, source.name), source.name, options, remarks)
    from afterlog.services.importing.workbooks import read_sheet  # openpyxl is slow to load.

    rows = read_sheet(source.file(), source.name, options, remarks)
    return read_table(rows, source.name, options, remarks)


def _from_text(
    chunks: Iterator[bytes], name: str, options: ImportOptions, remarks: Remarks
) -> Iterator[Drafts]:
    text = Text(chunks, options.encoding, name, remarks)
    shapes = Shapes(options, remarks)
    match options.format or detect_format(text, shapes.holds_records):
        case "jsonl":
            return read_values(text, shapes.drafts)
        case "json":
            return read_json_documents(text, shapes)
        case "csv":
            return read_table(read_rows(text, options), name, options, remarks)
