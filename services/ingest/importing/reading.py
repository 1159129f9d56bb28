"""From a source to entries: unpack, decode, tell the format, find the messages, settle values."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import chain

from afterlog.errors import InvalidInputError, NotFoundError
from afterlog.services.ingest.importing.decoding import Text
from afterlog.services.ingest.importing.entries import (
    BadLine,
    Draft,
    Drafts,
    Entry,
    ImportOptions,
    Piece,
    Place,
    Remarks,
    in_pieces,
)
from afterlog.services.ingest.importing.json_documents import read_json_documents
from afterlog.services.ingest.importing.json_lines import detect_format, read_values
from afterlog.services.ingest.importing.json_messages import Shapes
from afterlog.services.ingest.importing.mail import Mailbox, looks_like_mail
from afterlog.services.ingest.importing.normalizing import Requesters, Values
from afterlog.services.ingest.importing.tables import read_rows, read_sheet, read_table
from afterlog.services.ingest.importing.times import Times
from afterlog.services.ingest.importing.unpacking import (
    STANDARD_INPUT,
    ZIP,
    Source,
    is_workbook,
    only_member,
    open_archive,
    open_source,
    peek,
    unpacked,
)

_BAD_TO_JUDGE_BY = 500


class Files:
    """Several inputs as one. Their mail comes last, since its threads run across files."""

    def __init__(self, names: Sequence[str], options: ImportOptions, remarks: Remarks) -> None:
        self._names, self._options, self._remarks = list(dict.fromkeys(names)), options, remarks
        self._resources = ExitStack()
        self._source: Source | None = None
        self._done = 0

    @property
    def is_pipe(self) -> bool:
        return len(self._names) == 1 and self._source is not None and self._source.is_pipe

    @property
    def share_read(self) -> float | None:
        if len(self._names) > 1:
            return self._done / len(self._names)
        return self._source.share_read if self._source else None

    def read(self) -> Iterator[Piece]:
        """Of several, one that cannot be read is a bad line, and the rest go on."""
        if len(self._names) == 1:
            self._source = self._resources.enter_context(open_source(self._names[0]))
            return read_source(self._source, self._options, self._remarks)
        if STANDARD_INPUT in self._names:
            raise InvalidInputError("Give either files or -, for standard input.")
        return _unless_refused(self._each(), "")

    def stop(self) -> None:
        if self._source:
            self._source.stop()

    def close(self) -> None:
        self._resources.close()

    def _each(self) -> Iterator[Piece]:
        options, remarks = self._options, self._remarks
        mailbox = self._resources.enter_context(closing(Mailbox(options, remarks)))
        requesters = Requesters(options, remarks)
        for self._done, name in enumerate(self._names):  # noqa: B020
            try:
                with open_source(name) as self._source:
                    for piece in _pieces(self._source, options, remarks, requesters, mailbox):
                        yield [_in_file(item, name) for item in piece]
            except (InvalidInputError, NotFoundError) as error:
                yield [Place(1, file=name).bad(str(error).removesuffix("."), needs_option=True)]
        values = Values(options, Times(options, remarks, tuple))
        yield from in_pieces(map(values.entry, mailbox.drafts()))


def read_source(source: Source, options: ImportOptions, remarks: Remarks) -> Iterator[Piece]:
    """An input that cannot be read as it stands is refused at once, before a store is opened."""
    return _unless_refused(
        _pieces(source, options, remarks, Requesters(options, remarks)), source.name
    )


def _unless_refused(pieces: Iterator[Piece], name: str) -> Iterator[Piece]:
    opening: Piece = next(filter(None, pieces), [])
    # Of several files, the first may be a stray one.
    while not name and 0 < len(opening) < _BAD_TO_JUDGE_BY and _are_all_bad(opening):
        if not (more := next(filter(None, pieces), [])):
            break
        opening += more
    needing = (item for item in opening if isinstance(item, BadLine) and item.needs_option)
    if _are_all_bad(opening) and (first := next(needing, None)):
        raise InvalidInputError(f"{name}, {first}." if name else f"{first}.")
    return chain([opening], pieces)


def _are_all_bad(piece: Piece) -> bool:
    return all(isinstance(item, BadLine) for item in piece)


def _in_file(item: Entry | BadLine, name: str) -> Entry | BadLine:
    if isinstance(item, BadLine):
        return item.model_copy(update={"file": name})
    return item._replace(place=item.place._replace(file=name))


def _pieces(
    source: Source,
    options: ImportOptions,
    remarks: Remarks,
    requesters: Requesters,
    mailbox: Mailbox | None = None,
) -> Iterator[Piece]:
    """Mail is only gathered, if there is a mailbox for it."""

    def all_times() -> Iterator[object]:
        if source.size is not None:
            for drafts in _drafts(source, options, Remarks(), None, None):
                yield from (d.message.get("at") for d in drafts if isinstance(d, Draft))

    values = Values(options, Times(options, remarks, all_times))
    requesters.begin_file()
    for drafts in _drafts(source, options, remarks, requesters, mailbox):
        requesters.mind_spellings(drafts)
        yield list(map(values.entry, requesters.with_third_parties(requesters.refiled(drafts))))


def _drafts(
    source: Source,
    options: ImportOptions,
    remarks: Remarks,
    requesters: Requesters | None,
    mailbox: Mailbox | None,
) -> Iterator[Drafts]:
    head, chunks = peek(source.chunks(), len(ZIP))
    if not head.startswith(ZIP) or source.size is None:
        chunks = unpacked(source, head, chunks)
    elif not is_workbook(archive := open_archive(source)):
        chunks = only_member(archive, source.name)
    else:
        rows = read_sheet(source.file(), source.name, options, remarks)
        return read_table(rows, source.name, options, remarks)
    is_mail, chunks = (False, chunks) if options.format else looks_like_mail(chunks, source.name)
    if not is_mail:
        return _from_text(chunks, source.name, options, remarks, requesters)
    if mailbox is None:
        return _from_mail(chunks, options, remarks)
    mailbox.gather(chunks, source.name)
    return iter(())


def _from_mail(
    chunks: Iterator[bytes], options: ImportOptions, remarks: Remarks
) -> Iterator[Drafts]:
    with closing(Mailbox(options, remarks)) as mailbox:
        mailbox.gather(chunks, "")
        yield from in_pieces(mailbox.drafts())


def _from_text(
    chunks: Iterator[bytes],
    name: str,
    options: ImportOptions,
    remarks: Remarks,
    requesters: Requesters | None,
) -> Iterator[Drafts]:
    text = Text(chunks, options.encoding, name, remarks)
    shapes = Shapes(options, remarks, name, requesters)
    match options.format or detect_format(text, shapes.holds_records):
        case "jsonl":
            return read_values(text, shapes.drafts)
        case "json":
            return read_json_documents(text, shapes)
        case "csv":
            return read_table(read_rows(text, options), name, options, remarks)
