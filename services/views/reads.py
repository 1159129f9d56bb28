"""The frame around every read: take the subject's view, and log a receipt before answering."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypedDict

from afterlog.api.base import Including, Read
from afterlog.api.ids import implicit_session, new_id
from afterlog.api.links import ReadBrief
from afterlog.api.recall import BuildContext, OmittedItem, Search
from afterlog.api.sessions import Bind, ReadWorkingMemory
from afterlog.api.times import LIVE_US, from_micros, to_micros
from afterlog.api.validation import MAX_MESSAGE_BYTES, split
from afterlog.errors import LimitExceededError
from afterlog.projections.rows import Episode, NoteRow, Source, Statement
from afterlog.projections.sessions import IdleTimes, Session, Status, Variable
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.runtime import Runtime
from afterlog.services.masking import mask_json, mask_text
from afterlog.services.masking.json_values import fit
from afterlog.services.views.cache import Current, PinnedViews, Views
from afterlog.services.views.held_facts import HeldFacts
from afterlog.services.views.lines import Line, text_of
from afterlog.services.views.link_groups import LinkGroup, LinkGroups
from afterlog.services.views.read_settings import DefaultIncludes, RequiredReceipts
from afterlog.services.views.reader_backlog import read_what_is_lacking
from afterlog.services.views.receipts import REDACTED, digest_of_served, to_items, with_homes
from afterlog.services.views.view import View
from afterlog.services.views.withholding.screens import Screens, withholding
from afterlog.streams.crypto.sealing import seal_json
from afterlog.streams.events.receipts import (
    QUERIES,
    IncludedHead,
    ReadServed,
    ServedItem,
    receipt_for,
)

_ITEM_BYTES_PER_RECORD = 160 * 1024  # The rest is for the query, in base64.
_MOST_OMISSIONS = 100
_LOGGED_APART = {"actor", "user", "subject", "query", "now", "known_at", "record"}


class ServedFields(TypedDict):
    receipt: str | None
    generation: int
    head: str
    stale: bool
    warnings: list[str]
    withheld: list[str]


@dataclass(slots=True)
class Reading:
    """One read in progress."""

    call: Read[Any]
    caller: Caller
    link_group: LinkGroup
    view: View
    """Of the subject and its visitors as one history, now or at `known_at`.

    What the caller may not see is cut out of it, so serve from nothing else.
    """
    now: datetime
    now_us: int
    idle: IdleTimes
    warnings: list[str] = field(default_factory=list)
    included: list["Reading"] = field(default_factory=list)
    """The same read, of each other subject that it sees."""
    omitted: list[OmittedItem] = field(default_factory=list)
    """For the receipt, as are the tokens by section."""
    tokens: dict[str, int] = field(default_factory=dict)

    @property
    def current(self) -> Current:
        return self.link_group.currents[0]

    @property
    def all(self) -> list["Reading"]:
        return [self, *self.included]

    @property
    def stale(self) -> bool:
        return any(each.link_group.stale for each in self.all)

    @property
    def facts(self) -> HeldFacts:
        """For a read that is made for a session, with only that session's authorisations."""
        held = self.view.facts_held(self.now_us)
        if not held.consents or (session := self._acting_in()) is None:
            return held
        return held.within(session, self.now_us)

    @property
    def moment_us(self) -> int:
        """When "current" is, for facts."""
        return self.facts.moment_us

    def session(self, name: str | None) -> Session:
        """By default today's implicit one. It is empty if nothing has been written to it."""
        session_id = name or implicit_session(self.now)
        return self.view.working.by_id.get(session_id) or Session(session_id)

    def status(self, session: Session) -> Status:
        return session.status(self.now_us, self.idle.of(session.channel))

    def state(self, session: Session) -> dict[str, Variable]:
        return session.state(self.status(session)) if session.lasting or session.for_run else {}

    def is_own(self, row: Source) -> bool:
        """Whether it is of the subject read or of one of its visitors, and not just included."""
        return row.subject == self.call.whose or any(
            row.subject == visitor.subject for visitor in self.link_group.visitors
        )

    def _acting_in(self) -> Session | None:
        match call := self.call:
            case BuildContext() | ReadWorkingMemory() | Bind():
                return self.session(call.session)
            case ReadBrief():
                return self.session(call.session or self.view.working.latest_id)
            case Search() if call.current_session:
                return self.session(call.current_session)
        return None


class Reads:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.views = Views(runtime)
        self._link_groups = LinkGroups(runtime, self.views)
        self.default_includes = DefaultIncludes(runtime)
        self.required_receipts = RequiredReceipts(runtime)
        self.screens = Screens(runtime)

    @property
    def link_groups(self) -> LinkGroups:
        return self._link_groups.through(self.views)

    async def link_group(self, subject: str, caller: Caller) -> LinkGroup:
        """For a write to a subject, which may rest on what its visitors hold."""
        subject_hash = self.runtime.journal.secret.subject_hash(caller.tenant, subject)
        return await self.link_groups.fresh(subject_hash)

    async def begin(self, call: Read[Any], caller: Caller) -> Reading:
        reading = await self._begin_all(call, caller)
        if call.known_at is None:
            return reading
        if recorded_us := _recording_of(to_micros(call.known_at), reading):
            call = call.model_copy(update={"known_at": from_micros(recorded_us)})
            return await self._begin_all(call, caller)
        if _rows_of(reading.current.view) and not _rows_of(reading.link_group.view):
            first = from_micros(min(row.recorded_us for row in _rows_of(reading.current.view)))
            reading.warnings.append(
                f"Nothing had been recorded for {call.whose} by then: the first record is of "
                f"{first.isoformat()}. known_at goes by when Afterlog was told, not by when a "
                "thing happened. For what was true at a time, give facts valid_at."
            )
        return reading

    async def _begin_all(self, call: Read[Any], caller: Caller) -> Reading:
        now = call.now or call.known_at or self.runtime.clock.now()
        reading = await self._begin(call.whose, call, caller, now)
        visitors = {visitor.subject for visitor in reading.link_group.visitors}
        for subject in self._others(call, caller):
            if subject not in visitors:
                reading.included.append(await self._begin(subject, call, caller, now))
        return reading

    async def finish(
        self,
        reading: Reading,
        lines: Sequence[Line],
        query: str | None = None,
        session: str | None = None,
    ) -> ServedFields:
        """Call it with no `await` since the lines were chosen, so that the head is theirs."""
        head = reading.view.head
        for each in reading.all:
            self.views.keep(each.current)
        record = reading.call.record or self.required_receipts.of(reading.caller)
        receipt = await self._log(reading, lines, query, session) if record else None
        return ServedFields(
            receipt=receipt,
            generation=reading.current.generation.number,
            head=f"{head.seq}:{head.chain}",
            stale=reading.stale,
            warnings=reading.warnings,
            withheld=withholding(each.view for each in reading.all)["withheld"],
        )

    def _others(self, call: Read[Any], caller: Caller) -> list[str]:
        if not isinstance(call, Including):
            return []
        subjects = [*call.include, *self.default_includes.of(caller.tenant, call.known_at)]
        return [subject for subject in dict.fromkeys(subjects) if subject != call.whose]

    async def _begin(self, subject: str, call: Read[Any], caller: Caller, now: datetime) -> Reading:
        subject_hash = self.runtime.journal.secret.subject_hash(caller.tenant, subject)
        known_us = to_micros(call.known_at) if call.known_at else None
        among = await self.link_groups.links_for(subject_hash, caller) if call.known_at else None
        link_group = await self.link_groups.of(subject_hash, known_us, among)
        unread = 0
        if call.needs_facts and not call.known_at and not isinstance(self.views, PinnedViews):
            may_write = caller.role != "auditor"
            has_read, unread = await read_what_is_lacking(
                self.runtime, link_group.currents, may_write
            )
            if has_read:
                link_group = await self.link_groups.of(subject_hash, known_us, among)
        view = await self.screens.seen(self.link_groups, link_group, caller)
        warnings = list(link_group.currents[0].warnings)
        if unread:
            warnings.append(
                f"{unread:,} messages have yet to be read for facts, so some may be missing. "
                "That goes on in the background, and `sync` waits for it."
            )
        idle = self.runtime.settings.idle_times
        return Reading(call, caller, link_group, view, now, to_micros(now), idle, warnings)

    async def _log(
        self, reading: Reading, lines: Sequence[Line], query: str | None, session: str | None
    ) -> str:
        journal, call, caller = self.runtime.journal, reading.call, reading.caller
        head, salt = reading.view.head, new_id()
        link_groups = [each.link_group for each in reading.all]
        members = [member for link_group in link_groups for member in link_group.members]
        included = [
            _head_of(view) for view in {m.subject_hash: m.view for m in members[1:]}.values()
        ]
        own_session = session or implicit_session(self.runtime.clock.now())
        scope = journal.scope_of(caller.tenant, call.whose, own_session)
        key = (await journal.keyring.for_sealing([scope]))[scope]
        digest, asked = digest_of_served(text_of(lines), salt), await self._asked(reading, query)
        items, texts = await to_items(lines, link_groups, journal.keyring, digest)
        request = {"session": session, "query": asked["query"] and REDACTED, "salt": salt}
        event = ReadServed(
            tenant=caller.tenant,
            subject=call.whose,
            actor=caller.actor(call.actor),
            call=call.name,
            read_session=own_session,
            request=seal_json(request, [(key, [])], f"{digest} request"),
            asked=seal_json(asked, [(key, [QUERIES, digest])], digest),
            generation=reading.current.generation.number,
            now=reading.now,
            known_at=call.known_at,
            head_seq=head.seq,
            head_chain=head.chain,
            included=included,
            stale=reading.stale,
            digest=digest,
            items=[with_homes(item, link_groups) for item in items],
            omitted=reading.omitted[:_MOST_OMISSIONS],
            tokens=reading.tokens,
            texts=texts,
            **withholding(each.view for each in reading.all),
        )
        return receipt_for(scope.subject_hash, await self._append(event))

    async def _asked(self, reading: Reading, query: str | None) -> dict[str, Any]:
        arguments = reading.call.model_dump(
            mode="json", exclude_defaults=True, exclude=_LOGGED_APART
        )
        if await self.runtime.journal.opted_out(reading.view.subject_hash):
            query, arguments = None, {}
        elif self.runtime.settings.mask_secrets:
            query = query and fit(query, mask_text(query), MAX_MESSAGE_BYTES)[0]
            arguments = mask_json(arguments)
        return {"query": query, "arguments": arguments}

    async def _append(self, event: ReadServed) -> str:
        journal = self.runtime.journal
        try:
            (appended,) = await journal.append([event])
        except LimitExceededError:
            *earlier, last = list(split(event.items, _size, _ITEM_BYTES_PER_RECORD, 2**32)) or [[]]
            own = (
                {"items": items, "texts": [], "later_parts": len(earlier) - n}
                for n, items in enumerate(earlier)
            )
            parts = await journal.append([event.model_copy(update=each) for each in own])
            rest = {"items": last, "earlier_parts": [part.header.id for part in parts]}
            (appended,) = await journal.append([event.model_copy(update=rest)])
        return appended.header.id


def _recording_of(moment_us: int, reading: Reading) -> int | None:
    """When the write of that very moment was recorded, if there is one, written as it happened.

    The log takes a write an instant after its `at`, and whoever copies that time means to see it.
    """
    views = (current.view for each in reading.all for current in each.link_group.currents)
    near = [r for view in views for r in _rows_of(view) if moment_us in (r.at_us, r.recorded_us)]
    times = [row.recorded_us for row in near if 0 <= row.recorded_us - moment_us <= LIVE_US]
    return max(times) if times and moment_us not in times else None


def _rows_of(view: View) -> list[Episode | Statement | NoteRow]:
    return [*view.episodes, *view.statements, *view.notes]


def _head_of(view: View) -> IncludedHead:
    return IncludedHead(subject_hash=view.subject_hash, seq=view.head.seq, chain=view.head.chain)


def _size(item: ServedItem) -> int:
    return len(item.__pydantic_serializer__.to_json(item, exclude_none=True))
