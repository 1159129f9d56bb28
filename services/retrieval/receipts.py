"""Turns served lines into a receipt's items, and those back into lines."""

import hashlib
import re
from collections import ChainMap
from collections.abc import Mapping, MutableMapping, Sequence

from afterlog.projections.rows import Episode, NoteRow, Source
from afterlog.services.links.receipts import rows_for
from afterlog.services.retrieval.lines import Line, Part, Quote, Said, is_summary, logged_ids
from afterlog.services.retrieval.view import View
from afterlog.services.retrieval.views import Views
from afterlog.services.sensitive.cuts import CutEpisode, CutNote, cut_row
from afterlog.streams.errors import InvalidInputError, UnavailableError
from afterlog.streams.events.receipts import Cuts, Derived, Piece, ReadServed, ServedItem, Span
from afterlog.streams.keyring import Keyring, Keys
from afterlog.streams.sealing import open_text, seal_text

REDACTED = "[redacted]"

_CUT = (CutEpisode, CutNote)
_RECEIPT = re.compile("al_r_([0-9a-f]{32})_([0-9a-f]{24})")


def receipt_for(subject_hash: str, record_id: str) -> str:
    return f"al_r_{subject_hash}_{record_id}"


def parse_receipt(receipt: str) -> tuple[str, str]:
    """The subject's hash and the record's id."""
    match = _RECEIPT.fullmatch(receipt.strip())
    if match is None:
        raise InvalidInputError(
            "receipt must be the al_r_… string that a read gave, whole. replay also takes a "
            "reply's id, as message= (--message), with its user"
        )
    return match[1], match[2]


def digest_of_served(text: str, salt: str) -> str:
    return hashlib.sha256((salt + text).encode()).hexdigest()


async def to_items(lines: Sequence[Line], subject_hash: str, keyring: Keyring) -> list[ServedItem]:
    """`subject_hash` is that of the subject read."""
    parts = [[p if isinstance(p, str) else _for_any_generation(p) for p in x.parts] for x in lines]
    said = [part for own in parts for part in own if isinstance(part, Said)]
    keys = await keyring.for_opening({row.key_id for part in said for row in part.sources})
    return [_item(*each, subject_hash, keys) for each in zip(lines, parts, strict=True)]


async def resolve_items(
    parts: Sequence[ReadServed], view: View, views: Views, keyring: Keyring
) -> list[Line]:
    """The lines of a receipt, given its records in order and the view of the subject read."""
    rows: dict[str | None, dict[str, Source]] = {None: _rows_by_id(view, parts[-1].head_seq)}
    for head in parts[-1].included:
        other = (await views.current(head.subject_hash)).view
        if other.head.seq < head.seq:
            raise UnavailableError("The projections are behind this receipt. Try again shortly.")
        rows[head.subject_hash] = _rows_by_id(other, head.seq)
    items = [item for part in parts for item in part.items]
    derived = [piece for item in items for piece in item.pieces if isinstance(piece, Derived)]
    keys = await keyring.for_opening({key for piece in derived for key in piece.sealed.keys})
    return [_line(item, rows_for(item, rows), keys) for item in items]


def _item(line: Line, parts: list[Part], subject_hash: str, keys: Keys) -> ServedItem:
    sources = list(line.sources)
    source = sources[0] if sources else None
    return ServedItem(
        pieces=[part if isinstance(part, str) else _piece(part, keys) for part in parts],
        id=line.id,
        kind=line.kind or None,
        section=line.section,
        score=line.score,
        subject_hash=source.subject_hash
        if source and source.subject_hash != subject_hash
        else None,
        content=None if line.content is None else list(line.content),
        cuts=_cuts(line, sources),
    )


def _cuts(line: Line, sources: list[Source]) -> list[Cuts] | None:
    """Of the rows that a replay reads words from: those quoted, and a chat message's own."""
    cut = [row for row in sources if isinstance(row, _CUT)]
    if not cut:
        return None
    read = {line.id, *(part.episode.id for part in line.parts if isinstance(part, Quote))}
    return list({row.id: row.cuts for row in cut if row.id in read}.values()) or None


def _for_any_generation(part: Part) -> Part:
    """A generation under another prompt has no row for a model's summary, to point into."""
    if isinstance(part, Quote) and is_summary(part.episode):
        return Said(part.text, [part.episode])
    return part


def _piece(part: Quote | Said, keys: Keys) -> Piece:
    if isinstance(part, Quote):
        return Span(
            source=part.episode.id,
            field=None if part.of == "text" else part.of,
            start=part.start,
            end=part.end,
            quoted=part.quoted or None,
        )
    key_ids = sorted({row.key_id for row in part.sources})
    alive = [key for key_id in key_ids if (key := keys[key_id])]
    if len(alive) < len(key_ids):
        raise UnavailableError("Part of this memory was erased during the read. Try again.")
    return Derived(sources=logged_ids(part.sources), sealed=seal_text(part.text, alive))


def _rows_by_id(view: View, head_seq: int) -> dict[str, Source]:
    """A subject that was erased since may have given the same id to something else."""
    rows: list[Source] = [*view.notes, *view.statements, *view.episodes]
    return {row.id: row for row in rows if row.seq <= head_seq}


def _line(item: ServedItem, rows: MutableMapping[str, Source], keys: Keys) -> Line:
    if item.cuts:
        rows = ChainMap({}, rows)
        for cuts in item.cuts:
            if isinstance(row := rows.get(cuts.source), Episode | NoteRow):
                rows[cuts.source] = cut_row(row, cuts)
    parts = [_part(piece, rows, keys) for piece in item.pieces]
    shown = [REDACTED if part is None else part for part in parts]
    redacted = any(part is None for part in parts)
    return Line(shown, item.id, item.kind or "", item.section, item.score, redacted, item.content)


def _part(piece: Piece, rows: Mapping[str, Source], keys: Keys) -> Part | None:
    """None if it has been erased."""
    if isinstance(piece, str):
        return piece
    if isinstance(piece, Span):
        episode = rows.get(piece.source)
        if not isinstance(episode, Episode | NoteRow):
            return None
        return Quote(episode, piece.start, piece.end, bool(piece.quoted), piece.field or "text")
    sources = [rows[source] for source in piece.sources if source in rows]
    text = open_text(piece.sealed, keys) if len(sources) == len(piece.sources) else None
    return None if text is None else Said(text, sources)
