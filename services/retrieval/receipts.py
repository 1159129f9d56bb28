"""Turns served lines into a receipt's items, and those back into lines."""

import hashlib
import re
from collections.abc import Sequence

from afterlog.projections.rows import Episode, Statement
from afterlog.services.retrieval.lines import Line, Part, Quote, Said
from afterlog.services.retrieval.view import View
from afterlog.streams.errors import InvalidInputError, UnavailableError
from afterlog.streams.events.receipts import Derived, Piece, ServedItem, Span
from afterlog.streams.keyring import Keyring, Keys
from afterlog.streams.sealing import open_text, seal_text

REDACTED = "[redacted]"

_RECEIPT = re.compile("al_r_([0-9a-f]{32})_([0-9a-f]{24})")


def receipt_for(subject_hash: str, record_id: str) -> str:
    return f"al_r_{subject_hash}_{record_id}"


def parse_receipt(receipt: str) -> tuple[str, str]:
    """The subject's hash and the record's id."""
    match = _RECEIPT.fullmatch(receipt.strip())
    if match is None:
        raise InvalidInputError("receipt must be the al_r_… string that a read gave, whole")
    return match[1], match[2]


def digest_of_served(text: str, salt: str) -> str:
    return hashlib.sha256((salt + text).encode()).hexdigest()


async def to_items(lines: Sequence[Line], keyring: Keyring) -> list[ServedItem]:
    said = [part for line in lines for part in line.parts if isinstance(part, Said)]
    keys = await keyring.for_opening({row.key_id for part in said for row in part.sources})
    return [
        ServedItem(
            pieces=[_piece(part, keys) for part in line.parts],
            id=line.id,
            kind=line.kind or None,
            section=line.section,
            score=line.score,
        )
        for line in lines
    ]


async def to_lines(items: Sequence[ServedItem], view: View, keyring: Keyring) -> list[Line]:
    derived = [piece for item in items for piece in item.pieces if isinstance(piece, Derived)]
    keys = await keyring.for_opening({key for piece in derived for key in piece.sealed.keys})
    present = view.episode_by_id.keys() | {statement.id for statement in view.statements}
    lines = []
    for item in items:
        parts = [_part(piece, view, present, keys) for piece in item.pieces]
        shown = [REDACTED if part is None else part for part in parts]
        redacted = any(part is None for part in parts)
        lines.append(Line(shown, item.id, item.kind or "", item.section, item.score, redacted))
    return lines


def _piece(part: Part, keys: Keys) -> Piece:
    if isinstance(part, str):
        return part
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
    sources = list(dict.fromkeys(_logged_id(row) for row in part.sources))
    return Derived(sources=sources, sealed=seal_text(part.text, alive))


def _logged_id(row: Episode | Statement) -> str:
    """An id that the log itself holds, and so every generation."""
    return row.id if isinstance(row, Episode) else row.evidence_id


def _part(piece: Piece, view: View, present: set[str], keys: Keys) -> Part | None:
    """None if it has been erased."""
    if isinstance(piece, str):
        return piece
    if isinstance(piece, Span):
        episode = view.episode_by_id.get(piece.source)
        of = piece.field or "text"
        return Quote(episode, piece.start, piece.end, bool(piece.quoted), of) if episode else None
    return open_text(piece.sealed, keys) if present.issuperset(piece.sources) else None
