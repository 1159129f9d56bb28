"""Copies a fact to shared memory in such a way that erasure can follow it there.

An erasure follows the trails that it sees. A copy that is made while it runs leaves one too late,
so such orphans are also found from the copies' side.
"""

from collections.abc import Sequence

from afterlog.api.erasure import Share, Shared
from afterlog.api.ids import FACT_PREFIX, derived_id
from afterlog.errors import InvalidInputError, NotFoundError
from afterlog.projections.erased_rows import unerased
from afterlog.projections.rows import NoteRow, Statement, ids_behind
from afterlog.projections.stores.clickhouse.queries.erasure import copies_from, copies_in
from afterlog.services.core.dispatch import Caller, stamp
from afterlog.services.core.progress import until_flushed
from afterlog.services.core.runtime import Runtime
from afterlog.services.governance.erasure.erase import Eraser
from afterlog.services.views.reads import Reads
from afterlog.services.views.withholding.screens import screen_of, screening_of
from afterlog.streams.control.erasure_log import ErasureLog
from afterlog.streams.control.history import ErasureJob
from afterlog.streams.events.facts import NOTE_PREFIX, FactAsserted
from afterlog.streams.events.governance import FactCopied, FactShared, mark_of


async def is_orphan(copied: FactCopied, erasures: ErasureLog) -> bool:
    """Retention leaves copies alone."""
    histories = await erasures.of(copied.subject_hashes)
    return any(
        request.reason == "request"
        and not {*copied.key_ids, *copied.marks}.isdisjoint(
            [*request.erased.key_ids, *(request.erased.marks if request.at >= copied.at else ())]
        )
        for history in histories.values()
        for request in history.requests
    )


async def orphans(runtime: Runtime, jobs: Sequence[ErasureJob]) -> list[FactCopied]:
    """Of these jobs' subjects, as far as ClickHouse has them."""
    asked = dict.fromkeys(job.subject_hash for job in jobs if job.request.reason == "request")
    found = await _orphans_among(
        await copies_from(runtime.live.tables, asked), runtime.control.erasures
    )
    return list({copied.id: copied for copied in found}.values())


async def orphans_in(runtime: Runtime, tenant: str) -> list[FactCopied]:
    """All of a tenant's, such as those that a legal hold has kept."""
    await until_flushed(runtime)
    return await _orphans_among(
        await copies_in(runtime.live.tables, tenant), runtime.control.erasures
    )


async def _orphans_among(rows: list[NoteRow], erasures: ErasureLog) -> list[FactCopied]:
    notes = [row.event for row in (await unerased(rows, erasures) if rows else ())]
    return [n for n in notes if isinstance(n, FactCopied) and await is_orphan(n, erasures)]


async def refuse_if_sensitive(reads: Reads, statement: Statement, caller: Caller) -> None:
    """Of any class that the tenant withholds, whatever the caller may see."""
    classes = [each for _, each in sorted(reads.screens.classes(caller.tenant).items())]
    if not classes:
        return
    link_group = await reads.link_group(statement.subject, caller)
    screened = await screening_of(reads.link_groups, link_group, screen_of(classes))
    shown = screened.shown(statement) if screened.has(statement) else None
    if not (isinstance(shown, Statement) and shown.text == statement.text):
        raise InvalidInputError(
            "It holds data that is withheld from keys, and a copy would not be. "
            "Give text, the words to share in its place."
        )


class Sharing:
    def __init__(self, reads: Reads) -> None:
        self._runtime = reads.runtime
        self._reads = reads
        self._eraser = Eraser(reads.runtime, reads.views)

    async def share(self, call: Share, caller: Caller) -> Shared:
        if not call.to.startswith("shared:"):
            raise InvalidInputError("to must be a shared subject, such as shared:lessons")
        journal, began = self._runtime.journal, self._runtime.clock.now()
        link_group = await self._reads.link_group(call.whose, caller)
        view = link_group.view
        fact = next((fact for fact in view.facts if fact.id == call.id), None)
        if fact is None:
            raise NotFoundError(f"{call.whose} has no fact with the id {call.id}.")
        if call.text is None:
            await refuse_if_sensitive(self._reads, fact.latest, caller)
        copy_id = derived_id(FACT_PREFIX, view.subject_hash, call.write_id)
        homes = {
            h for said in fact.statements for i in ids_behind(said) for h in link_group.homes_of(i)
        }
        origin = FactCopied(
            at=began,
            actor=caller.actor(call.actor),
            tenant=caller.tenant,
            subject=call.to,
            session=copy_id,
            id=derived_id(NOTE_PREFIX, copy_id),
            subject_hashes=sorted({home.subject_hash for home in homes}),
            key_ids=sorted({said.key_id for said in fact.statements}),
            marks=sorted(mark_of(*home) for home in homes),
        )
        trails = [
            FactShared(
                **stamp(self._runtime, call, caller),
                tenant=caller.tenant,
                subject=member.subject,
                id=derived_id(NOTE_PREFIX, copy_id),
                evidence=sorted(h.id for h in homes if h.subject_hash == member.subject_hash),
                to=call.to,
                to_session=copy_id,
            )
            for member in link_group.members
        ]
        # First, so that there is never a copy without its trail.
        await journal.append([trail for trail in trails if trail.evidence])
        copy = FactAsserted(
            **stamp(self._runtime, call, caller),
            tenant=caller.tenant,
            subject=call.to,
            session=copy_id,
            id=copy_id,
            about="user" if call.text else fact.latest.about,
            attribute=fact.latest.attribute,
            value=call.text or fact.latest.value,
            kind=fact.latest.kind,
            many=True,
            confidence=fact.confidence,
            importance=fact.importance,
        )
        await journal.append([origin, copy])
        if await is_orphan(origin, journal.erasures):
            await self._eraser.erase_orphan(origin)
            raise NotFoundError("The fact was erased while it was being shared.")
        await self._reads.default_includes.publish(caller.tenant, call.to, began, origin.actor)
        return Shared(id=copy_id, subject=call.to)
