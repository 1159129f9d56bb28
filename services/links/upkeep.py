"""What other calls log, to keep links true to what has happened."""

from collections.abc import Iterable

from afterlog.services.links.family import Family
from afterlog.services.retrieval.view import View
from afterlog.services.runtime import Runtime
from afterlog.streams.events import Actor
from afterlog.streams.events.feedback import NOTE_PREFIX
from afterlog.streams.events.links import LinkedSessionEnded, VisitorsDelisted
from afterlog.streams.events.sessions import SessionEnded
from afterlog.streams.ids import new_id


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


def closings(ended: SessionEnded, family: Family) -> list[LinkedSessionEnded]:
    """Once a session has ended, under either id, a visitor's id adds nothing to it."""
    return [
        LinkedSessionEnded(
            **ended.model_dump(include={"tenant", "actor", "at"}),
            subject=member.subject,
            id=new_id(NOTE_PREFIX),
            session_hash=named,
        )
        for member in family.members
        if (named := member.secret.session_hash(member.subject_hash, ended.session))
        if any(named in link.session_hashes for link in member.view.links.in_force.values())
    ]
