"""Copies a fact to shared memory in such a way that erasure can follow it there."""

from afterlog.projections.erasing import ids_behind
from afterlog.services.api.erasure import Share, Shared
from afterlog.services.caller import Caller
from afterlog.services.erasure.copies import is_orphan
from afterlog.services.erasure.eraser import Eraser
from afterlog.services.retrieval.reads import Reads
from afterlog.services.sensitive.sharing import refuse_if_sensitive
from afterlog.services.stamps import stamp
from afterlog.streams.errors import InvalidInputError, NotFoundError
from afterlog.streams.events.erasure import mark_of
from afterlog.streams.events.facts import FactAsserted
from afterlog.streams.events.feedback import NOTE_PREFIX
from afterlog.streams.events.sharing import FactCopied, FactShared
from afterlog.streams.ids import FACT_PREFIX, derived_id


class Sharing:
    def __init__(self, reads: Reads) -> None:
        self._runtime = reads.runtime
        self._reads = reads
        self._eraser = Eraser(reads.runtime, reads.views)

    async def share(self, call: Share, caller: Caller) -> Shared:
        if not call.to.startswith("shared:"):
            raise InvalidInputError("to must be a shared subject, such as shared:lessons")
        journal, began = self._runtime.journal, self._runtime.clock.now()
        family = await self._reads.family(call.whose, caller)
        view = family.view
        fact = next((fact for fact in view.facts if fact.id == call.id), None)
        if fact is None:
            raise NotFoundError(f"{call.whose} has no fact with the id {call.id}.")
        if call.text is None:
            await refuse_if_sensitive(self._reads, fact.latest, caller)
        copy_id = derived_id(FACT_PREFIX, view.subject_hash, call.write_id)
        homes = {
            h for said in fact.statements for i in ids_behind(said) for h in family.homes_of(i)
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
            for member in family.members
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
        if is_orphan(origin, journal.erasures):
            await self._eraser.erase_orphan(origin)
            raise NotFoundError("The fact was erased while it was being shared.")
        await self._reads.default_includes.publish(caller.tenant, call.to, began, origin.actor)
        return Shared(id=copy_id, subject=call.to)
