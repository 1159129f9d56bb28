"""Follows links: down from a customer to their visitors, and up from a visitor.

Links are read from the subjects' own views, so no process holds more of them than it has cached.
"""

import asyncio
import copy
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self
from weakref import WeakSet

from afterlog.api.ids import new_id
from afterlog.errors import UnavailableError
from afterlog.projections.erased_rows import Row
from afterlog.projections.links import Link
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.runtime import Runtime
from afterlog.services.views.cache import Current, Views
from afterlog.services.views.joined_view import Home, JoinedView, Member
from afterlog.services.views.view import View
from afterlog.streams.events import Actor, AnyEvent
from afterlog.streams.events.facts import NOTE_PREFIX, FactJudged
from afterlog.streams.events.governance import Erased
from afterlog.streams.events.links import LinkedSessionEnded, VisitorsDelisted
from afterlog.streams.events.sessions import SessionEnded


@dataclass(frozen=True, slots=True)
class LinkGroup:
    """A subject and all that are linked to it, directly or through one another."""

    view: View
    """Of them all, as one history."""
    members: Sequence[Member]
    """The subject comes first, and each visitor after the one that it is linked to."""
    currents: Sequence[Current]
    is_past: bool = False
    """It is as it was known at some time, and more may have come since."""

    @property
    def visitors(self) -> Sequence[Member]:
        return self.members[1:]

    @property
    def hashes(self) -> list[str]:
        return [member.subject_hash for member in self.members]

    @property
    def stale(self) -> bool:
        return any(current.stale for current in self.currents)

    def homes_of(self, item_id: str) -> Sequence[Home]:
        """Where the item that `view` knows by this id is logged."""
        homes = self.view.homes_of(item_id) if isinstance(self.view, JoinedView) else ()
        return homes or [Home(self.view.subject_hash, item_id)]

    def without(self, gone: Mapping[str, Callable[[Row], bool]]) -> "LinkGroup":
        """As it will be after an erasure that takes these rows of these subjects."""
        members = [
            replace(member, view=member.view.without(gone[member.subject_hash]))
            if member.subject_hash in gone
            else member
            for member in self.members
        ]
        return LinkGroup(
            JoinedView(members) if members[1:] else members[0].view, members, self.currents
        )

    def as_logged(self, events: Sequence[AnyEvent]) -> list[AnyEvent]:
        """Sends each verdict to the log of its evidence, so that erasure takes both together."""
        names = {member.subject_hash: member.subject for member in self.members}
        logged: list[AnyEvent] = []
        for event in events:
            if not (self.visitors and isinstance(event, FactJudged)):
                logged.append(event)
                continue
            homes = [(home, each) for each in event.covers for home in self.homes_of(each.evidence)]
            for whose in dict.fromkeys(home.subject_hash for home, _ in homes):
                own = [(home.id, each) for home, each in homes if home.subject_hash == whose]
                covers = [each.model_copy(update={"evidence": i}) for i, each in own]
                logged.append(event.model_copy(update={"subject": names[whose], "covers": covers}))
        return logged


class LinkGroups:
    def __init__(self, runtime: Runtime, views: Views) -> None:
        self._views = views
        self._secret = runtime.journal.secret
        self._partition_of = runtime.journal.partition_of
        self._idle = runtime.settings.idle_times
        self._erasures = runtime.control.erasures
        self._erasures.listeners.append(self._let_go)
        self._joined: WeakSet[View] = WeakSet()
        """The customers' views that hold a joined one."""

    def through(self, views: Views) -> Self:
        """The same, reading other views."""
        other = copy.copy(self)
        other._views = views
        return other

    async def of(
        self,
        subject_hash: str,
        known_us: int | None = None,
        among: Container[str] | None = None,
        offsets: Sequence[int] | None = None,
    ) -> LinkGroup:
        """As it is, as it was known then, or as the log had it before an offset in each partition.

        `among` holds the only links to follow.
        """

        def as_known(current: Current) -> View:
            view = current.view
            if offsets is not None:
                end = offsets[self._partition_of(view.subject_hash)]
                return view.without(lambda row: row.offset >= end)
            return view if known_us is None else view.as_known_at(known_us)

        heard = self._erasures.heard
        currents = [await self._views.current(subject_hash, known_us)]
        members = level = [self.member(as_known(currents[0]))]
        seen = {subject_hash}
        while listed := [(m, h) for m in level for h in _visitors_of(m)]:
            found = await asyncio.gather(*(self._views.current(h, known_us) for _, h in listed))
            level = []
            for (customer, visitor_hash), current in zip(listed, found, strict=True):
                view = as_known(current)
                links = [k for k in _between(view, customer.view) if among is None or k.id in among]
                if links and visitor_hash not in seen:
                    seen.add(visitor_hash)
                    level.append(self.member(view, links))
            members, currents = [*members, *level], [*currents, *found]
        view = self._join(members, heard == self._erasures.heard)
        return LinkGroup(
            view, members, currents, is_past=known_us is not None or offsets is not None
        )

    async def fresh(self, subject_hash: str) -> LinkGroup:
        """For a write, which must not rest on less than the log holds."""
        link_group = await self.of(subject_hash)
        if link_group.stale:
            raise _behind()
        return link_group

    async def links_for(self, subject_hash: str, caller: Caller) -> set[str] | None:
        """Which links a read of the past may follow, if not all that were in force then.

        A customer's own key must not reach a wrongly linked person by asking about the past.
        """
        if caller.subject is None:
            return None
        visitors = (await self.fresh(subject_hash)).visitors
        return {link.id for visitor in visitors for link in visitor.links}

    async def own(self, subject_hash: str) -> View:
        """One subject's own rows, likewise."""
        current = await self._views.current(subject_hash)
        if current.stale:
            raise _behind()
        return current.view

    async def above(self, subject_hash: str) -> list[View]:
        """The subject's own view, then its customer's, and so on to the end of the chain."""
        chain = [await self.own(subject_hash)]
        while (customer_hash := chain[-1].links.customer_hash) is not None:
            if any(view.subject_hash == customer_hash for view in chain):
                break
            customer = await self.own(customer_hash)
            if not _between(chain[-1], customer):
                break
            chain.append(customer)
        return chain

    async def highest(self, subject_hash: str) -> str:
        """The end of its chain, unless a link of one session cuts it off below that."""
        chain = await self.above(subject_hash)
        for below, visitor, customer in zip(chain, chain[1:], chain[2:], strict=False):
            if not _passes_on(_between(visitor, customer)):
                return below.subject_hash
        return chain[-1].subject_hash

    def member(self, view: View, links: Sequence[Link] = ()) -> Member:
        return Member(view, self._secret, self._idle, links)

    def _join(self, members: Sequence[Member], may_keep: bool) -> View:
        """`may_keep` is false if an erasure came while the members were being read."""
        own = members[0].view
        joined, own.joined = own.joined, None
        if len(members) == 1:
            return own
        if not (isinstance(joined, JoinedView) and joined.catch_up(members)):
            joined = JoinedView(members)
        if may_keep:
            own.joined = joined
            self._joined.add(own)
        return joined

    def _let_go(self, erased: Erased) -> None:
        for view in self._joined:
            members = view.joined.members if isinstance(view.joined, JoinedView) else ()
            if any(member.subject_hash == erased.subject_hash for member in members):
                view.joined = None


def _visitors_of(member: Member) -> list[str]:
    return sorted(set(member.view.links.listed.values())) if _passes_on(member.links) else []


def _passes_on(links: Sequence[Link]) -> bool:
    """A link of one session does not take the visitor's own visitors, who may be anybody."""
    return not links or any(link.whole for link in links)


def _between(visitor: View, customer: View) -> list[Link]:
    """A link counts while both sides know of it, so erasing either ends it."""
    return [link for link in visitor.links.in_force.values() if link.id in customer.links.listed]


def _behind() -> UnavailableError:
    return UnavailableError("The projections are behind the log. Send the same call again shortly.")


async def delist(runtime: Runtime, customer: View, links: Iterable[str], actor: Actor) -> None:
    """Spares the customer's reads a look at links that can never be in force again."""
    if listed := [link for link in links if link in customer.links.listed]:
        row = customer.notes[0]
        note = VisitorsDelisted(
            tenant=row.tenant,
            subject=row.subject,
            actor=actor,
            id=new_id(NOTE_PREFIX),
            at=runtime.clock.now(),
            links=listed,
        )
        await runtime.journal.append([note])


def closings(ended: SessionEnded, link_group: LinkGroup) -> list[LinkedSessionEnded]:
    """Once a session has ended, under either id, a visitor's id adds nothing to it."""
    return [
        LinkedSessionEnded(
            **ended.model_dump(include={"tenant", "actor", "at"}),
            subject=member.subject,
            id=new_id(NOTE_PREFIX),
            session_hash=named,
        )
        for member in link_group.members
        if (named := member.secret.session_hash(member.subject_hash, ended.session))
        if any(named in link.session_hashes for link in member.view.links.in_force.values())
    ]
