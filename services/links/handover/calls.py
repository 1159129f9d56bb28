"""The `handover` and `brief` calls."""

from afterlog.projections.text.tokens import token_counter
from afterlog.services.api.handover import Handover, HandoverBrief, ReadBrief
from afterlog.services.caller import Caller
from afterlog.services.links.handover.contents import Contents
from afterlog.services.links.handover.fitting import fit
from afterlog.services.masking import mask_text
from afterlog.services.retrieval.lines import items_of, text_of
from afterlog.services.retrieval.reads import Reads
from afterlog.services.retrieval.working.reading import transfer_of
from afterlog.streams.events.feedback import NOTE_PREFIX
from afterlog.streams.events.sessions import HandedOver
from afterlog.streams.ids import derived_id, implicit_session


class Handovers:
    def __init__(self, reads: Reads) -> None:
        self._reads = reads
        self._runtime = reads.runtime

    async def handover(self, call: Handover, caller: Caller) -> HandoverBrief:
        runtime = self._runtime
        token_counter(call.tokenizer or runtime.settings.tokenizer)  # Refuses before it logs.
        at, session = call.now or runtime.clock.now(), call.session
        if session is None:
            working = (await self._reads.family(call.whose, caller)).view.working
            session = working.latest_id or implicit_session(at)
        note = HandedOver(
            tenant=caller.tenant,
            subject=call.whose,
            session=session,
            actor=caller.actor(call.actor),
            id=derived_id(NOTE_PREFIX, call.write_id),
            at=at,
            to=call.to,
            reason=mask_text(call.reason) if runtime.settings.mask_secrets else call.reason,
        )
        await runtime.journal.append([note])
        return await self.brief(call.model_copy(update={"session": session}), caller)

    async def brief(self, call: ReadBrief, caller: Caller) -> HandoverBrief:
        count = token_counter(call.tokenizer or self._runtime.settings.tokenizer)
        reading = await self._reads.begin(call, caller)
        session = reading.session(call.session or reading.view.working.latest_id)
        lines, omitted = fit(Contents(reading, session).sections(), call.budget, count)
        reading.omitted += omitted
        text = text_of(lines)
        return HandoverBrief(
            session=session.id,
            handover=transfer_of(session.handovers[-1]) if session.handovers else None,
            text=text,
            tokens=count(text),
            items=items_of(lines),
            omitted=omitted,
            **await self._reads.finish(reading, lines, session=session.id),
        )
