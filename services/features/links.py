"""The `link`, `unlink` and `links` calls.

A link takes three writes, and only the last has any effect, so a crash leaves nothing to mend:

1. The customer lists the visitor, and the visitor proposes the link.
2. The writer walks up the customer's own links. If it meets the visitor, the link would close a
   cycle. It withdraws every proposal on its way, since those might yet close one.
3. The visitor's log says that the link is made, unless another writer withdrew it meanwhile.

Of the links in a cycle, the one proposed last would have met all the others in step 2.
"""

from contextlib import suppress
from typing import Any

from tenacity import (
    AsyncRetrying,
    RetryError,
    retry_if_result,
    stop_after_attempt,
    wait_random_exponential,
)

from afterlog.api import links as api
from afterlog.api.base import Listing
from afterlog.api.ids import new_id
from afterlog.errors import (
    ConflictError,
    InvalidInputError,
    LimitExceededError,
    NotFoundError,
    UnavailableError,
)
from afterlog.projections.rows import Source
from afterlog.services.core.dispatch import Caller, stamp
from afterlog.services.views.joined_view import Member
from afterlog.services.views.lines import Line, Said
from afterlog.services.views.link_groups import LinkGroup, delist
from afterlog.services.views.reads import Reads
from afterlog.services.views.view import View
from afterlog.streams.events import links as notes
from afterlog.streams.events.facts import NOTE_PREFIX

MAX_VISITORS = 500
"""For one customer. Every read of the customer looks at each of them."""

_TRIES = 6
_PAUSE_SECONDS = 0.02


class Linker:
    def __init__(self, reads: Reads) -> None:
        self._reads = reads
        self._runtime = reads.runtime
        self._link_groups = reads.link_groups

    async def link(self, call: api.LinkVisitor, caller: Caller) -> api.Link:
        if call.visitor == call.user:
            raise InvalidInputError(
                "visitor and user are the same, and a cycle of links is refused"
            )
        retrying = AsyncRetrying(
            retry=retry_if_result(lambda link: link is None),
            wait=wait_random_exponential(_PAUSE_SECONDS),
            stop=stop_after_attempt(_TRIES),
        )
        with suppress(RetryError):
            link: api.Link = await retrying(self._try, call, caller)
            return link
        raise UnavailableError("Other links of these users kept getting in the way. Try again.")

    async def unlink(self, call: api.UnlinkVisitor, caller: Caller) -> api.Unlinked:
        visitor, *customers = await self._link_groups.above(self._hash(call.visitor, caller))
        above, customer_hash = [c.subject_hash for c in customers], self._hash(call.user, caller)
        if customer_hash in above[1:]:
            raise ConflictError(
                f"{call.visitor} is linked to {call.user} through {_user(customers[0])}. "
                "Unlink one of the steps between them."
            )
        if customer_hash in above:
            links = list(visitor.links.in_force)
            await self._end(visitor, call, caller)
            await delist(self._runtime, customers[0], links, caller.actor(call.actor))
        return api.Unlinked(was_linked=customer_hash in above)

    async def links(self, call: api.ListLinks, caller: Caller) -> Listing[api.Link]:
        reading = await self._reads.begin(call, caller)
        visitors = reading.link_group.visitors
        items = [_describe(visitor, reading.link_group) for visitor in visitors]
        rows = {row.id: row for row in reading.view.notes}
        lines = [
            Line([Said(f"{item.visitor} is linked to {item.user}", [row])], row.id, "link")
            for item, visitor in zip(items, visitors, strict=True)
            if (row := rows.get(visitor.links[0].made.id))
        ]
        return Listing[api.Link](items=items, **await self._reads.finish(reading, lines))

    async def _try(self, call: api.LinkVisitor, caller: Caller) -> api.Link | None:
        """None if another link got in the way."""
        visitor_hash, customer_hash = (self._hash(u, caller) for u in (call.visitor, call.user))
        visitor, *customers = await self._link_groups.above(visitor_hash)
        if customers and customers[0].subject_hash != customer_hash:
            raise ConflictError(
                f"{call.visitor} is linked to another customer. Unlink it first if that was wrong, "
                "or give this person a new visitor id."
            )
        if visitor.links.in_force and not customers:
            await self._end(visitor, call, caller)  # Its customer has been erased.
        await self._check(visitor, customer_hash, call)
        links, needed = list(visitor.links.in_force.values()), None
        if not (customers and _has_all(self._link_groups.member(visitor, links), call.session)):
            proposal = self._proposal(visitor, customer_hash, call, caller)
            try:
                await self._make(proposal, visitor_hash, call, caller)
            except ConflictError:
                await self._give_up(proposal, call, caller)
                raise
            if proposal.id not in (await self._link_groups.own(visitor_hash)).links.in_force:
                await self._give_up(proposal, call, caller)
            needed = proposal.id
        link_group = await self._link_groups.fresh(customer_hash)
        for member in link_group.visitors:
            made = [link.id for link in member.links if link.customer_hash == customer_hash]
            if member.subject_hash == visitor_hash and made and needed in (None, *made):
                return _describe(member, link_group)
        return None

    async def _check(self, visitor: View, customer_hash: str, call: api.LinkVisitor) -> None:
        chain = await self._link_groups.above(customer_hash)
        _refuse_cycle(chain, visitor.subject_hash, call)
        if visitor.subject is None:
            raise NotFoundError(
                f"This tenant holds nothing under the visitor id {call.visitor}, so there is "
                "nothing to link. A link never crosses tenants."
            )
        if call.session and call.session not in _sessions(visitor):
            raise NotFoundError(f"{call.visitor} has no session {call.session!r}.")
        ends = chain[-1].subject_hash, visitor.subject_hash
        link_groups = [await self._link_groups.fresh(end) for end in ends]
        if (
            len({each for link_group in link_groups for each in link_group.hashes})
            > MAX_VISITORS + 1
        ):
            raise LimitExceededError(
                f"A customer may have {MAX_VISITORS} linked visitors. Unlink or erase some first."
            )

    def _proposal(
        self, visitor: View, customer_hash: str, call: api.LinkVisitor, caller: Caller
    ) -> notes.LinkProposed:
        secret = self._runtime.journal.secret
        sessions = [call.session] if call.session else _sessions(visitor)
        return notes.LinkProposed(
            **self._header(f"user:{call.visitor}", call, caller),
            customer_hash=customer_hash,
            session_hashes=[secret.session_hash(visitor.subject_hash, name) for name in sessions],
            whole=call.session is None,
        )

    async def _make(
        self, proposal: notes.LinkProposed, visitor_hash: str, call: api.LinkVisitor, caller: Caller
    ) -> None:
        journal, header = self._runtime.journal, self._header(f"user:{call.user}", call, caller)
        listing = notes.VisitorListed(**header, link=proposal.id, visitor_hash=visitor_hash)
        await journal.append([listing, proposal])
        while True:
            chain = await self._link_groups.above(proposal.customer_hash)
            _refuse_cycle(chain, visitor_hash, call)
            withdrawals = [
                notes.LinksWithdrawn(
                    **self._header(f"user:{_user(view)}", call, caller),
                    links=list(view.links.proposed),
                )
                for view in chain
                if view.links.proposed
            ]
            if not withdrawals:
                break
            await journal.append(withdrawals)
        header = self._header(proposal.subject, call, caller)
        await journal.append([notes.LinkMade(**header, link=proposal.id)])

    async def _give_up(
        self, lost: notes.LinkProposed, call: api.LinkVisitor, caller: Caller
    ) -> None:
        customer = await self._link_groups.own(lost.customer_hash)
        await delist(self._runtime, customer, [lost.id], caller.actor(call.actor))

    async def _end(self, visitor: View, call: api.Linking[Any], caller: Caller) -> None:
        header = self._header(f"user:{call.visitor}", call, caller)
        ending = notes.LinksEnded(**header, links=list(visitor.links.in_force))
        await self._runtime.journal.append([ending])

    def _header(self, subject: str, call: api.Linking[Any], caller: Caller) -> dict[str, Any]:
        own = {"tenant": caller.tenant, "subject": subject, "id": new_id(NOTE_PREFIX)}
        return {**own, **stamp(self._runtime, call, caller)}

    def _hash(self, user: str, caller: Caller) -> str:
        return self._runtime.journal.secret.subject_hash(caller.tenant, f"user:{user}")


def _refuse_cycle(chain: list[View], visitor_hash: str, call: api.LinkVisitor) -> None:
    if any(view.subject_hash == visitor_hash for view in chain):
        raise ConflictError(
            f"{call.user} is itself linked to {call.visitor}, and a cycle of links is refused."
        )


def _has_all(visitor: Member, session: str | None) -> bool:
    """Whether its links already join all that a new one would."""
    view = visitor.view
    rows: list[Source] = [*view.episodes, *view.statements]
    rows += (note for note in view.notes if note.session)
    return all(visitor.joins(row) for row in rows if session in (None, row.session))


def _sessions(view: View) -> list[str]:
    tables = view.episodes, view.statements, view.notes
    return list(dict.fromkeys(row.session for table in tables for row in table if row.session))


def _user(view: View) -> str:
    return (view.subject or "").removeprefix("user:")


def _describe(visitor: Member, link_group: LinkGroup) -> api.Link:
    first = visitor.links[0]
    customer = next(m.view for m in link_group.members if m.subject_hash == first.customer_hash)
    made = first.made.event
    return api.Link(
        visitor=_user(visitor.view),
        user=_user(customer),
        linked_at=made.at,
        by=made.actor,
        sessions=[name for name in visitor.view.working.by_id if visitor.joins_session(name)],
    )
