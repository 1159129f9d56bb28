"""The views of many subjects, read in a few queries, with their links followed.

A view that stands alone and is shown whole needs only its statements, so that is all it is given.
"""

from collections.abc import AsyncIterator, Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypeVar

from afterlog.projections.facts import Interval
from afterlog.projections.links import Links
from afterlog.projections.rows import Episode, NoteRow, Origin, Rows, Statement
from afterlog.projections.stores.clickhouse.queries import filters
from afterlog.projections.stores.clickhouse.queries.filters import RowFilter
from afterlog.services.features.tenant_wide.snapshot import TenantSnapshot
from afterlog.services.views.cache import Current, Views
from afterlog.services.views.link_groups import LinkGroup
from afterlog.services.views.view import View

Row = TypeVar("Row", Episode, NoteRow)
Supposing = Callable[[list[Statement]], list[Statement]]
"""Given a subject's statements, gives some more to read as if they had been logged."""

_AT_ONCE = 200


@dataclass(frozen=True, slots=True, eq=False)
class History:
    """One person's memory, as the caller's own reads of it would see it."""

    subject: str
    view: View
    members: Sequence[str]
    """The hashes of the subject, and then of its visitors."""
    is_whole: bool
    """If not, the view has statements alone."""
    given_up: Collection[tuple[str, int]] = ()
    """Of a visitor, the records that are its customer's. The rest may be another person's."""

    def owns(self, row: Origin) -> bool:
        return (row.subject, row.offset) not in self.given_up

    def shown(self, row: Row) -> Row | None:
        """An event or a note as the view has it, perhaps with parts withheld, or not at all."""
        if not self.is_whole:
            return row
        rows = self.view.episodes if isinstance(row, Episode) else self.view.notes
        same = (each for each in rows if (each.offset, each.subject) == (row.offset, row.subject))
        return next(same, None)

    @property
    def facts(self) -> list[Interval]:
        return [fact for fact in self.view.facts if any(map(self.owns, fact.statements))]


class BulkViews(Views):
    def __init__(self, snapshot: TenantSnapshot, supposing: Supposing | None = None) -> None:
        self._snapshot = snapshot
        self._supposing = supposing
        self._link_groups = snapshot.reads.link_groups.through(self)
        self._loaded: dict[str, View] = {}
        self._whole: set[str] = set()

    async def current(self, subject_hash: str, known_at_us: int | None = None) -> Current:
        return Current(self._loaded[subject_hash], self._snapshot.generation)

    def keep(self, current: Current) -> None:
        pass

    async def histories(self, subjects: Collection[str]) -> dict[str, list[History]]:
        """For each subject, the histories that its rows are in. Its customer's comes first."""
        await self._fetch(subjects)
        made: dict[str, tuple[LinkGroup, History]] = {}
        found: dict[str, list[History]] = {}
        for subject_hash in subjects:
            top = await self._link_groups.highest(subject_hash)
            if top not in made:
                link_group = await self._link_groups.of(top)
                made[top] = link_group, self._history(link_group)
            link_group, history = made[top]
            found[subject_hash] = [history]
            if top != subject_hash:
                own = await self._link_groups.of(subject_hash)
                found[subject_hash].append(self._history(own, _given_up(link_group, own)))
        return found

    def _history(
        self, link_group: LinkGroup, given_up: Collection[tuple[str, int]] = ()
    ) -> History:
        own, snapshot = link_group.members[0].view, self._snapshot
        view = snapshot.reads.screens.view(link_group.view, snapshot.caller)
        whole = own.subject_hash in self._whole
        return History(own.subject or "", view, link_group.hashes, whole, given_up)

    async def _fetch(self, subjects: Collection[str]) -> None:
        snapshot = self._snapshot
        linked = await self._linked(subjects)
        everyone = linked.union(subjects)
        # What is sensitive is told from all of a view. An erasure is only exact row by row.
        histories = await snapshot.runtime.control.erasures.of(everyone)
        erased = {each for each, history in histories.items() if history.requests}
        self._whole = everyone if snapshot.reads.screens.of(snapshot.caller) else linked | erased
        statements = await snapshot.rows(Statement, everyone)
        episodes = await snapshot.rows(Episode, self._whole)
        notes = await snapshot.rows(NoteRow, self._whole)
        for each in everyone:
            said = statements[each]
            supposed = self._supposing(said) if self._supposing else []
            self._loaded[each] = view = View(each)
            view.add(Rows(episodes[each], said + supposed, notes[each]))

    async def _linked(self, subjects: Collection[str]) -> set[str]:
        """Those of the subjects that have links, and all that those lead to."""
        linked: set[str] = set()
        asked, unasked = set[str](), set(subjects)
        while unasked:
            asked |= unasked
            for subject_hash, notes in (
                await self._snapshot.rows(NoteRow, unasked, filters.LINKS)
            ).items():
                links = Links()
                links.catch_up(notes)
                linked |= {
                    subject_hash,
                    *links.listed.values(),
                    links.customer_hash or subject_hash,
                }
            unasked = linked - asked
        return linked


async def each_history(
    snapshot: TenantSnapshot,
    subjects: Sequence[str],
    row_filter: RowFilter,
    supposing: Supposing | None = None,
) -> AsyncIterator[tuple[str, list[History]]]:
    """`subjects` are some of those that have a row that the filter takes, in order.

    Where several of them are one customer, that history comes with the first of all that have it.
    """
    for start in range(0, len(subjects), _AT_ONCE):
        found = await BulkViews(snapshot, supposing).histories(subjects[start : start + _AT_ONCE])
        kin = {m for (top, *_) in found.values() if len(top.members) > 1 for m in top.members}
        matching = await snapshot.stored.those_with(Statement, row_filter, kin)
        for subject_hash, (top, *own) in found.items():
            first = min(matching.intersection(top.members), default=subject_hash)
            yield subject_hash, [top, *own] if first == subject_hash else own


async def quote_from(snapshot: TenantSnapshot, cited: Iterable[tuple[History, Interval]]) -> None:
    """Gives the views that lack them the messages that these facts quote."""
    views: dict[str, View] = {}
    wanted: set[tuple[str, str]] = set()
    for history, fact in cited:
        if not history.is_whole:
            views[history.view.subject_hash] = history.view
            said = chain(fact.statements, *(rival.statements for rival in fact.challengers))
            wanted |= {(s.subject_hash, s.message_id) for s in said if s.message_id}
    pairs = sorted(wanted)
    for start in range(0, len(pairs), _AT_ONCE):
        subjects, ids = zip(*pairs[start : start + _AT_ONCE], strict=True)
        rows = await snapshot.rows(Episode, set(subjects), filters.with_ids(ids))
        for subject_hash, episodes in rows.items():
            views[subject_hash].episode_by_id |= {episode.id: episode for episode in episodes}


def _given_up(customer: LinkGroup, visitor: LinkGroup) -> set[tuple[str, int]]:
    """A visitor's own visitors are listed apart, so none of their records is this one's."""
    own = visitor.members[0].subject_hash
    return {
        (row.subject, row.offset)
        for member in (*(m for m in customer.visitors if m.subject_hash == own), *visitor.visitors)
        for table in (member.view.episodes, member.view.statements, member.view.notes)
        for row in table
        if member.subject_hash != own or member.joins(row)
    }
