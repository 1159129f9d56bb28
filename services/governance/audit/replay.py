"""The `replay` call. It joins a receipt's pieces, and neither ranks nor words anything anew."""

from collections.abc import Sequence
from dataclasses import replace

from afterlog.api.base import Access
from afterlog.api.recall import BuildContext, Omission, Replay, Replayed
from afterlog.api.times import from_micros
from afterlog.errors import CorruptDataError, InvalidInputError, NotFoundError, UnavailableError
from afterlog.projections.rows import Source
from afterlog.projections.stores.clickhouse.queries.audit import receipt_parts
from afterlog.services.core.authorization import GRANTS, authorize
from afterlog.services.core.dispatch import Caller, named_subject
from afterlog.services.core.progress import find_record, until_flushed
from afterlog.services.governance.audit.actions import log_action
from afterlog.services.governance.audit.receipts import Request, open_request
from afterlog.services.views.cache import Current
from afterlog.services.views.lines import Line, Part, Quote, Said, items_of, messages_of, text_of
from afterlog.services.views.reads import Reads
from afterlog.services.views.receipt_index import is_complete
from afterlog.services.views.receipts import REDACTED, barred_items, digest_of_served, resolve_items
from afterlog.services.views.withholding.cuts import CutEpisode, CutNote, marker, moved
from afterlog.services.views.withholding.screens import screening_of
from afterlog.services.views.withholding.view import Screen, Screening
from afterlog.streams.crypto.sealing import Envelope
from afterlog.streams.events.receipts import ReadServed, parse_receipt, receipt_for
from afterlog.streams.events.sessions import StaffNoteAdded


class ScreenedReplay:
    def __init__(self, screenings: Sequence[Screening]) -> None:
        """Of the subject read, with its visitors, and then of each other subject that it saw."""
        self._screenings = screenings
        self.withheld = sorted({name for each in screenings for name in each.view.withheld})

    def line(self, line: Line) -> Line:
        """One with nothing to withhold is not copied."""
        parts = [self._part(part, line) for part in line.parts]
        changed = any(new is not old for new, old in zip(parts, line.parts, strict=True))
        return replace(line, parts=parts, text="") if changed else line

    def _part(self, part: Part, line: Line) -> Part:
        if isinstance(part, str):
            return part
        rows = [part.episode] if isinstance(part, Quote) else list(part.sources)
        screening = next((s for s in self._screenings if all(map(s.has, rows))), None)
        if screening is None:
            return Said(marker(", ".join(self.withheld)), [])
        shown = [screening.shown(row) for row in rows]
        left = [row for row in shown if row]
        name = screening.hidden.get(line.id or "")
        if name or len(left) < len(rows):
            return Said(marker(name or ", ".join(self.withheld)), left)
        if isinstance(part, Quote):
            return _quote(part, left[0])
        is_cut = any(isinstance(row, CutEpisode | CutNote) for row in left)
        # Words that were shrunk or summed up no longer show which field they came from.
        if is_cut and line.kind not in ("fact", "lesson", "reference", "entity"):
            return Said(marker(", ".join(self.withheld)), left)
        text = screening.view.finder.reader().screened(part.text)
        return part if text == part.text else Said(text, left)


def _quote(quote: Quote, shown: Source) -> Quote:
    if not isinstance(shown, CutEpisode | CutNote):
        return quote
    start = end = None
    was_cut = isinstance(quote.episode, CutEpisode | CutNote)
    if quote.end is not None and shown.cuts.text is not None and not was_cut:
        start, end = moved(quote.start or 0, quote.end, shown.cuts.text)
    return quote._replace(episode=shown, start=start, end=end)


class Replayer:
    def __init__(self, reads: Reads) -> None:
        self._runtime = reads.runtime
        self._views = reads.views
        self._link_groups = reads.link_groups
        self._screens = reads.screens

    async def replay(self, call: Replay, caller: Caller) -> Replayed:
        whose = named_subject(self._runtime, call, caller)
        if call.receipt is None:
            assert whose is not None
            return await self._replay(await self._receipt_of_reply(call, whose, caller), caller)
        if (
            whose
            and parse_receipt(call.receipt)[0] not in (await self._link_groups.of(whose)).hashes
        ):
            raise NotFoundError(f"That is not a receipt of {min(call.named_subjects())}.")
        return await self._replay(call.receipt, caller)

    async def _receipt_of_reply(self, call: Replay, whose: str, caller: Caller) -> str:
        link_group = await self._link_groups.of(whose)
        reply = link_group.view.episode_by_id.get(call.message or "")
        if reply is None and link_group.stale:
            raise UnavailableError("The projections are behind the log. Try again shortly.")
        if reply is None:
            subject = min(call.named_subjects())
            raise NotFoundError(f"{subject} has no message with the id {call.message}.")
        receipt = str(reply.message.get("receipt"))
        try:
            read_for, _ = parse_receipt(receipt)
        except InvalidInputError:
            raise NotFoundError(
                f"Message {call.message} names no receipt. A reply names one if it is added with "
                "the field receipt. audit.receipts lists the reads that were made for its session."
            ) from None
        if read_for != whose:
            # A message's author may name any receipt, so this is a call on another subject.
            direct = Replay.of(receipt=receipt, actor=call.actor)
            authorize(direct, caller, self._runtime.journal.secret)
            await log_action(self._runtime, direct, caller)
        return receipt

    async def _replay(self, receipt: str, caller: Caller) -> Replayed:
        subject_hash, record_id = parse_receipt(receipt)
        current = await self._views.current(subject_hash)
        envelope, served = await self._read(current, record_id, caller)
        if served.later_parts:
            last = receipt_for(subject_hash, await self._last_part(envelope, served))
            return await self._replay(last, caller)
        parts = [(await self._read(current, part, caller))[1] for part in served.earlier_parts]
        lines = await self._lines([*parts, served], current, caller)
        text, request = text_of(lines), await open_request(self._runtime.journal, envelope, served)
        exact = request.salt is not None and not any(line.redacted for line in lines)
        if exact and digest_of_served(text, request.salt or "") != served.digest:
            if not parts and (last := await self._last_part(envelope, served)) != record_id:
                return await self._replay(receipt_for(subject_hash, last), caller)
            raise CorruptDataError(
                "The projections no longer hold the text that this receipt was given. They may "
                "have been altered: rebuild them from the log, and replay it again."
            )
        withheld = served.withheld
        if (screen := self._screens.of(caller)) and served.actor.key != caller.key:
            request = await self._screen_request(request, subject_hash, screen)
        if screen and not set(screen.digests) <= set(served.screened_for):
            replay = ScreenedReplay(await self._screenings(served, subject_hash, screen))
            lines, withheld = list(map(replay.line, lines)), sorted({*withheld, *replay.withheld})
            exact, text = exact and text == text_of(lines), text_of(lines)
        return Replayed(
            receipt=receipt,
            call=served.call,
            subject=served.subject,
            session=request.session,
            query=request.query,
            served_to=caller.view_of(served.actor),
            served_at=from_micros(envelope.header.recorded_us),
            now=served.now,
            known_at=served.known_at,
            generation=served.generation,
            head=f"{served.head_seq}:{served.head_chain}",
            stale=served.stale,
            text=text,
            messages=messages_of(lines) if served.call == BuildContext.name else [],
            items=items_of(lines),
            omitted=[Omission(**dict(each)) for each in served.omitted],
            tokens=served.tokens,
            arguments=request.arguments,
            withheld=withheld,
            exact=exact,
        )

    async def _last_part(self, envelope: Envelope, served: ReadServed) -> str:
        """The id of the record that ends this one's receipt, which is most often its own."""
        await until_flushed(self._runtime)
        found = await receipt_parts(
            self._runtime.live.tables, {served.digest: envelope.subject_hash}
        )
        parts = found.get(served.digest)
        if not (await is_complete(self._runtime, parts) if parts else not served.later_parts):
            raise NotFoundError("That is part of a read that was cut short, and served nothing.")
        return parts[-1].id if parts else envelope.header.id

    async def _screenings(
        self, served: ReadServed, subject_hash: str, screen: Screen
    ) -> list[Screening]:
        hashes = [subject_hash, *(head.subject_hash for head in served.included)]
        return [await self._screening(each, screen) for each in hashes]

    async def _screening(self, subject_hash: str, screen: Screen) -> Screening:
        return await screening_of(
            self._link_groups, await self._link_groups.of(subject_hash), screen
        )

    async def _screen_request(self, request: Request, subject_hash: str, screen: Screen) -> Request:
        """Another key's query is often the customer's last message."""
        screened = await self._screening(subject_hash, screen)
        query = request.query and screened.said(request.query)
        arguments = screened.view.finder.reader().screened_json(request.arguments)
        return request.model_copy(update={"query": query, "arguments": arguments})

    async def _lines(self, parts: list[ReadServed], current: Current, caller: Caller) -> list[Line]:
        view, journal = current.view, self._runtime.journal
        if view.head.seq < parts[-1].head_seq:
            raise UnavailableError("The projections are behind this receipt. Try again shortly.")
        lines = await resolve_items(parts, view, self._views, journal.keyring)
        items = [item for part in parts for item in part.items]
        others = (head.subject_hash for head in parts[-1].included)
        histories = await journal.erasures.of([view.subject_hash, *others])
        is_bound = caller.subject is not None
        barred = await barred_items(self._link_groups, histories, view.subject_hash, is_bound)
        return [
            Line([REDACTED], line.id, line.kind, line.section, line.score, redacted=True)
            if (barred(item) and (item.linked or not line.redacted))
            or (is_bound and line.kind == StaffNoteAdded.type)
            else line
            for item, line in zip(items, lines, strict=True)
        ]

    async def _read(
        self, current: Current, record_id: str, caller: Caller
    ) -> tuple[Envelope, ReadServed]:
        position = await find_record(self._runtime, current.view.subject_hash, record_id)
        if position:
            envelope, event = await self._runtime.journal.read(position)
            if isinstance(event, ReadServed) and event.tenant == caller.tenant:
                return envelope, event
            if envelope.header.type == ReadServed.type:
                await self._tell_if_erased(envelope, caller)
        elif current.stale:
            raise UnavailableError("The projections are behind the log. Try again shortly.")
        raise NotFoundError("There is no such receipt in this tenant, or its subject was erased.")

    async def _tell_if_erased(self, envelope: Envelope, caller: Caller) -> None:
        """Only its own tenant's auditors, who may list the erasures anyway."""
        if caller.subject or Access.AUDIT not in GRANTS[caller.role]:
            return
        for job in (await self._runtime.control.erasures.history(envelope.subject_hash)).requests:
            if job.tenant == caller.tenant and envelope.header.key_id in job.erased.key_ids:
                error = NotFoundError(
                    f"This receipt was erased with its subject, on {job.at.date()}. For the "
                    f"certificate, run: afterlog privacy certificate {job.erased.id}"
                )
                vars(error)["erasure"] = job.erased.id
                raise error
