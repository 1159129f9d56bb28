"""Keeps track, in a receipt, of what came from a linked visitor's log.

A replay needs no link, then: it gives the same after an unlink, and redacts what either erases.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from afterlog.projections.rows import Source
from afterlog.services.links.family import Families, Family
from afterlog.services.links.joining import Member
from afterlog.streams.control.erasures import Erasures
from afterlog.streams.events.links import LinkedSource
from afterlog.streams.events.receipts import Derived, ServedItem, Span


def with_homes(item: ServedItem, families: Sequence[Family]) -> ServedItem:
    """The families are those of the subject read, and then of the included ones."""
    family = next(f for f in families if item.subject_hash in (None, f.view.subject_hash))
    if not family.visitors:
        return item
    homes = {named: family.homes_of(named)[0] for named in _ids_in(item)}
    linked = [
        LinkedSource(id=named, subject_hash=whose, logged_as=None if own == named else own)
        for named, (whose, own) in homes.items()
        if whose != family.view.subject_hash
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
    families: Families, erasures: Erasures, subject_hash: str, is_bound: bool
) -> Callable[[ServedItem], bool]:
    """Which items of a subject's receipt must be redacted whole.

    A forgotten fact's message may still be there, so the item's own id has to be looked at. And a
    key that is bound to the customer must not reach what is no longer linked to them.
    """
    members = (await families.fresh(subject_hash)).members if is_bound else ()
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
                return erasures.is_forgotten(source.subject_hash, source.logged_as or source.id)
        return bool(item.id and erasures.is_forgotten(item.subject_hash or subject_hash, item.id))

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
        elif isinstance(piece, Derived):
            yield from piece.sources
