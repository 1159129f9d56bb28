"""Turns served lines into a receipt's items, and those back into lines."""

import hashlib
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, MutableMapping, Sequence
from dataclasses import replace

import orjson

from afterlog.errors import UnavailableError
from afterlog.projections.rows import Episode, NoteRow, Source, ids_behind
from afterlog.services.views.cache import Views
from afterlog.services.views.joined_view import Member
from afterlog.services.views.lines import Line, Part, Quote, Said, is_summary, logged_ids
from afterlog.services.views.link_groups import LinkGroup, LinkGroups
from afterlog.services.views.view import View
from afterlog.services.views.withholding.cuts import CutEpisode, CutNote, cut_row
from afterlog.streams.control.history import Histories
from afterlog.streams.crypto.sealing import Keys, Sources, open_text, seal_json, seal_text
from afterlog.streams.events.base import SealedText
from afterlog.streams.events.links import LinkedSource
from afterlog.streams.events.receipts import (
    Cuts,
    Derived,
    Grouped,
    Piece,
    ReadServed,
    ServedItem,
    Span,
)
from afterlog.streams.keyring import Keyring

REDACTED = "[redacted]"

_CUT = (CutEpisode, CutNote)
_GROUPED_BYTES = 16 * 1024
"""The groups must fit one record. Any more text is sealed piece by piece, and can be split."""
_BYTES_A_GROUP = 100


def with_homes(item: ServedItem, link_groups: Sequence[LinkGroup]) -> ServedItem:
    """Notes what came from a linked visitor's log, so that a replay needs no link.

    The link groups are those of the subject read, and then of the included ones.
    """
    link_group = next(f for f in link_groups if item.subject_hash in (None, f.view.subject_hash))
    if not link_group.visitors:
        return item
    homes = {named: link_group.homes_of(named)[0] for named in _ids_in(item)}
    linked = [
        LinkedSource(id=named, subject_hash=whose, logged_as=None if own == named else own)
        for named, (whose, own) in homes.items()
        if whose != link_group.view.subject_hash
    ]
    return item.model_copy(update={"linked": linked}) if linked else item


def rows_for(item: ServedItem, rows: Mapping[str | None, dict[str, Source]]) -> dict[str, Source]:
    """The rows that an item points into, by its ids for them. `rows` are by subject hash."""
    own = rows[item.subject_hash]
    if not item.linked:
        return own
    found = {named: own.get(named) for named in _ids_in(item)}
    for source in item.linked:
        row = rows[source.subject_hash].get(source.logged_as or source.id)
        found[source.id] = replace(row, id=source.id) if row and source.logged_as else row
    return {named: row for named, row in found.items() if row}


async def barred_items(
    link_groups: LinkGroups, histories: Histories, subject_hash: str, is_bound: bool
) -> Callable[[ServedItem], bool]:
    """Which items of a subject's receipt must be redacted whole.

    A forgotten fact's message may still be there, so the item's own id has to be looked at. And a
    key that is bound to the customer must not reach what is no longer linked to them.
    """
    members = (await link_groups.fresh(subject_hash)).members if is_bound else ()
    apart = {member.subject_hash: _apart(member) for member in members}

    def is_apart(source: LinkedSource) -> bool:
        ids = apart.get(source.subject_hash)
        return ids is None or (source.logged_as or source.id) in ids

    def barred(item: ServedItem) -> bool:
        sources = item.linked or ()
        if is_bound and any(map(is_apart, sources)):
            return True
        for source in sources:
            if source.id == item.id:
                return histories[source.subject_hash].is_forgotten(source.logged_as or source.id)
        return bool(item.id and histories[item.subject_hash or subject_hash].is_forgotten(item.id))

    return barred


def _apart(member: Member) -> set[str]:
    tables = member.view.episodes, member.view.statements, member.view.notes
    return {row.id for table in tables for row in table if not member.joins(row)}


def _ids_in(item: ServedItem) -> Iterator[str]:
    if item.id:
        yield item.id
    for piece in item.pieces:
        if isinstance(piece, Span):
            yield piece.source
        elif not isinstance(piece, str):
            yield from piece.sources


def digest_of_served(text: str, salt: str) -> str:
    return hashlib.sha256((salt + text).encode()).hexdigest()


class _Sealer:
    """Seals derived text under its sources' keys, together with any other of the same sources."""

    def __init__(self, keys: Keys, link_groups: Sequence[LinkGroup], digest: str) -> None:
        self._keys = keys
        self._joined = {each.view.subject_hash: each for each in link_groups if each.visitors}
        self._digest = digest
        self._groups: dict[Sources, tuple[int, list[str]]] = {}
        self._room = _GROUPED_BYTES

    def piece(self, said: Said) -> Grouped | Derived:
        made_from, sources = self._made_from(said.sources), logged_ids(said.sources)
        size = len(said.text.encode())
        if made_from not in self._groups:
            size += sum(_BYTES_A_GROUP + len("".join(items)) for _, items in made_from)
        if size > self._room:
            return Derived(sources=sources, sealed=seal_text(said.text, made_from))
        self._room -= size
        number, texts = self._groups.setdefault(made_from, (len(self._groups), []))
        texts.append(said.text)
        return Grouped(sources=sources, text=(number, len(texts) - 1))

    def texts(self) -> list[SealedText]:
        return [
            seal_json(texts, made_from, f"{self._digest} {number}")
            for made_from, (number, texts) in self._groups.items()
        ]

    def _made_from(self, rows: Sequence[Source]) -> Sources:
        items: dict[str, dict[str, None]] = {}
        for row in rows:
            ids = ids_behind(row)
            if joined := self._joined.get(row.subject_hash):
                ids = [joined.homes_of(named)[0].id for named in ids]
            items.setdefault(row.key_id, {}).update(dict.fromkeys(ids))
        alive = tuple((key, tuple(ids)) for i, ids in items.items() if (key := self._keys[i]))
        if len(alive) < len(items):
            raise UnavailableError("Part of this memory was erased during the read. Try again.")
        return alive


class _Opener:
    def __init__(self, served: ReadServed, keys: Keys) -> None:
        self._keys = keys
        self._groups = [
            orjson.loads(open_text(each, keys, f"{served.digest} {number}") or "null")
            for number, each in enumerate(served.texts)
        ]

    def text(self, piece: Grouped | Derived) -> str | None:
        """None if one of its keys was destroyed."""
        if isinstance(piece, Derived):
            return open_text(piece.sealed, self._keys)
        number, place = piece.text
        return texts[place] if (texts := self._groups[number]) else None


async def to_items(
    lines: Sequence[Line], link_groups: Sequence[LinkGroup], keyring: Keyring, digest: str
) -> tuple[list[ServedItem], list[SealedText]]:
    """With the receipt's `texts`. The link groups are as for `with_homes`."""
    parts = [[p if isinstance(p, str) else _for_any_generation(p) for p in x.parts] for x in lines]
    said = [part for own in parts for part in own if isinstance(part, Said)]
    keys = await keyring.for_opening({row.key_id for part in said for row in part.sources})
    sealer, subject_hash = _Sealer(keys, link_groups, digest), link_groups[0].view.subject_hash
    items = [_item(*each, subject_hash, sealer) for each in zip(lines, parts, strict=True)]
    return items, sealer.texts()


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
    sealed = [*parts[-1].texts, *(piece.sealed for piece in derived)]
    keys = await keyring.for_opening({key for each in sealed for key in each.keys})
    opener = _Opener(parts[-1], keys)
    return [_line(item, rows_for(item, rows), opener) for item in items]


def _item(line: Line, parts: list[Part], subject_hash: str, sealer: _Sealer) -> ServedItem:
    sources = list(line.sources)
    source = sources[0] if sources else None
    return ServedItem(
        pieces=[part if isinstance(part, str) else _piece(part, sealer) for part in parts],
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


def _piece(part: Quote | Said, sealer: _Sealer) -> Piece:
    if isinstance(part, Quote):
        return Span(
            source=part.episode.id,
            field=None if part.of == "text" else part.of,
            start=part.start,
            end=part.end,
            quoted=part.quoted or None,
        )
    return sealer.piece(part)


def _rows_by_id(view: View, head_seq: int) -> dict[str, Source]:
    """A subject that was erased since may have given the same id to something else."""
    rows: list[Source] = [*view.notes, *view.statements, *view.episodes]
    return {row.id: row for row in rows if row.seq <= head_seq}


def _line(item: ServedItem, rows: MutableMapping[str, Source], opener: _Opener) -> Line:
    if item.cuts:
        rows = ChainMap({}, rows)
        for cuts in item.cuts:
            if isinstance(row := rows.get(cuts.source), Episode | NoteRow):
                rows[cuts.source] = cut_row(row, cuts)
    parts = [_part(piece, rows, opener) for piece in item.pieces]
    shown = [REDACTED if part is None else part for part in parts]
    redacted = any(part is None for part in parts)
    return Line(shown, item.id, item.kind or "", item.section, item.score, redacted, item.content)


def _part(piece: Piece, rows: Mapping[str, Source], opener: _Opener) -> Part | None:
    """None if it has been erased."""
    if isinstance(piece, str):
        return piece
    if isinstance(piece, Span):
        episode = rows.get(piece.source)
        if not isinstance(episode, Episode | NoteRow):
            return None
        return Quote(episode, piece.start, piece.end, bool(piece.quoted), piece.field or "text")
    sources = [rows[source] for source in piece.sources if source in rows]
    text = opener.text(piece) if len(sources) == len(piece.sources) else None
    return None if text is None else Said(text, sources)
