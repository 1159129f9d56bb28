"""The way in for messages: check, mask, leave out repeats, read, seal, append."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby, pairwise
from typing import Any

from pydantic import ValidationError

from afterlog.api import validation
from afterlog.api.base import Addressed
from afterlog.api.chat_formats import STAFF_NOTE, Checked, check_message, speaker_of, text_of
from afterlog.api.ids import MESSAGE_PREFIX, derived_id, implicit_session, new_id
from afterlog.api.messages import Add, Added, Import, Imported, Rejected
from afterlog.api.validation import invalid_input
from afterlog.errors import ForbiddenError, InvalidInputError, LimitExceededError, UnavailableError
from afterlog.projections.backlog import CHEAP_BYTES
from afterlog.projections.embedding.embedder import recent_passes
from afterlog.projections.embedding.vectorizer import Encoding
from afterlog.projections.reader.pool import ACT
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.idempotency import Attempt, Ids, erased_ids
from afterlog.services.core.progress import patiently, until_folded, until_readable
from afterlog.services.core.runtime import Runtime
from afterlog.services.ingest.masked_secrets import Known, MaskedSecrets, repeated
from afterlog.services.ingest.open_questions import OpenQuestions
from afterlog.services.masking.json_values import fit
from afterlog.services.masking.messages import (
    Message,
    holds_mask,
    mask_messages,
    may_echo,
    may_repeat_secret,
    needs_question,
)
from afterlog.services.views.teaching import taught_rulebook
from afterlog.streams.concurrency import in_another_process, in_background
from afterlog.streams.events import Actor, AnyEvent
from afterlog.streams.events.facts import NOTE_PREFIX
from afterlog.streams.events.messages import LoggedMessage, MessagesAdded
from afterlog.streams.events.sessions import SessionOpened, StaffNoteAdded
from afterlog.streams.journal import Appended

_RECORD_BYTES = 512 * 1024
_MASKED_MESSAGE_BYTES = 768 * 1024
"""A mask may be longer than its secret, and the message must still fit one record."""
_BYTES_AROUND_A_MESSAGE = 400
_LARGE_BYTES, _HUGE_BYTES = 16 * 1024, 128 * 1024
"""Masking takes up to 5 ms a kilobyte. More goes to a thread, and yet more to a process."""
_PACED_BYTES = 2 * _RECORD_BYTES
_PACING_SECONDS = 15
"""Well within a client's patience."""
_LONGEST_LOOK_BACK = 1000
_MOST_READ_AT_ONCE = 100
"""About half a second of the learned reader's work."""
_MOST_ENCODED_AT_ONCE, _LONGEST_ENCODED = 8, 2000
"""Turns, and characters. A write does not wait for the vectors of more."""
_STOCK_PHRASE = 24
"""The characters of what people often say twice in the same words, such as "yes please"."""


@dataclass(slots=True)
class _Incoming:
    subject: str
    subject_hash: str
    session: str
    logged: LoggedMessage
    id_hash: str
    size: int
    is_new: bool
    """Its id was made here, so nothing can have written it before."""
    given_hash: str | None = None
    """Of the id as an import gave it, if that was replaced. It may be one that the store made."""
    is_undated: bool = False
    is_duplicate: bool = False

    @property
    def is_staff_note(self) -> bool:
        return speaker_of(self.logged.message) == STAFF_NOTE


Sessions = dict[tuple[str, str], list[_Incoming]]
"""Messages by subject hash and session."""


class Ingest:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._questions = OpenQuestions(runtime)
        self._secrets = MaskedSecrets(runtime)

    async def add(self, call: Add, caller: Caller) -> Added:
        _check_count(call.messages)
        subject_hash = self._runtime.journal.secret.subject_hash(caller.tenant, call.whose)
        incoming = [
            self._incoming(
                call.whose, subject_hash, check_message(m, f"messages[{i}]"), call.session
            )
            for i, m in enumerate(call.messages)
        ]
        journal, sessions = self._runtime.journal, {message.session for message in incoming}
        attempt = Attempt(self._runtime, call.write_id)
        if len(sessions) == 1 and _given(incoming) and not await journal.opted_out(subject_hash):
            await attempt.take_key(journal.scope_of(caller.tenant, call.whose, *sessions))
        fresh = await self._leave_out_repeats(incoming, caller, attempt)
        await self._runtime.control.renew_lease()  # An opt-out outwaits it.
        if await journal.opted_out(subject_hash):
            return Added(ids=[], duplicates=[], position=None, readable=False, opted_out=True)
        appended, readable = await self._write(fresh, caller, call, attempt)
        return Added(
            ids=[message.logged.id for message in incoming],
            duplicates=[message.logged.id for message in incoming if message.is_duplicate],
            position=self._position(appended[-1], caller) if appended else None,
            readable=readable,
        )

    def _position(self, record: Appended, caller: Caller) -> str:
        if caller.role == "operator":
            return str(record.position)
        return self._runtime.journal.secret.conceal(record.position)

    async def import_lines(self, call: Import, caller: Caller) -> Imported:
        _check_count(call.lines)
        incoming, rejected = [], []
        for index, line in enumerate(call.lines):
            await self._runtime.right_of_way.give_way()
            try:
                subject, message = read_line(line)
                subject_hash = self._runtime.journal.secret.subject_hash(caller.tenant, subject)
                incoming.append(self._imported(subject, subject_hash, message))
            except InvalidInputError as error:
                rejected.append(Rejected(index=index, reason=str(error)))
        await self._runtime.control.refresh()
        allowed = [m for m in incoming if not await self._runtime.journal.opted_out(m.subject_hash)]
        wanted = allowed if call.include_erased else await self._since_erasure(allowed)
        attempt = Attempt(self._runtime, call.write_id, is_bulk=True)
        fresh = await self._leave_out_repeats(wanted, caller, attempt)
        self._runtime.importing += 1
        try:
            await self._write(fresh, caller, call, attempt)
        finally:
            self._runtime.importing -= 1
        self._runtime.imported_at = time.monotonic()
        duplicates = sum(message.is_duplicate for message in wanted)
        return Imported(
            added=len(wanted) - duplicates,
            duplicates=duplicates,
            rejected=rejected,
            opted_out=len(incoming) - len(allowed),
            erased=len(allowed) - len(wanted),
        )

    async def _since_erasure(self, incoming: list[_Incoming]) -> list[_Incoming]:
        """An erased customer may come back, but an old export must not bring them back."""
        histories = await self._runtime.journal.erasures.of(m.subject_hash for m in incoming)
        erased_at = {
            subject: request.at
            for subject, history in histories.items()
            for request in history.requests
            if request.erased.extent == "subject"
        }
        later = [
            m
            for m in incoming
            if m.subject_hash not in erased_at or m.logged.at > erased_at[m.subject_hash]
        ]
        asked = {
            id_hash: m.subject_hash
            for m in later
            if m.subject_hash in erased_at and not m.is_new
            for id_hash in filter(None, (m.id_hash, m.given_hash))
        }
        erased = await erased_ids(self._runtime, asked) if asked else set()
        return [m for m in later if erased.isdisjoint((m.id_hash, m.given_hash))]

    def _imported(self, subject: str, subject_hash: str, message: Checked) -> _Incoming:
        """An importer derives ids from unmasked text, so a secret could be guessed from one.

        Such an id is replaced by a keyed one. Those that the store gives out look the same.
        """
        if not (message.id and message.id.startswith(MESSAGE_PREFIX)):
            return self._incoming(subject, subject_hash, message, None)
        secret = self._runtime.journal.secret
        keyed = MESSAGE_PREFIX + secret.id_hash(subject_hash, f"imported {message.id}")
        incoming = self._incoming(subject, subject_hash, message._replace(id=keyed), None)
        incoming.given_hash = secret.id_hash(subject_hash, message.id)
        return incoming

    def _incoming(
        self, subject: str, subject_hash: str, checked: Checked, session: str | None
    ) -> _Incoming:
        message_id = checked.id or new_id(MESSAGE_PREFIX)
        at = checked.at or self._runtime.clock.now()
        return _Incoming(
            subject,
            subject_hash,
            checked.session or session or implicit_session(at),
            LoggedMessage(id=message_id, at=at, message=checked.message),
            self._runtime.journal.secret.id_hash(subject_hash, message_id),
            checked.size,
            is_new=checked.id is None,
            is_undated=checked.at is None,
        )

    async def _write(
        self, fresh: list[_Incoming], caller: Caller, call: Add | Import, attempt: Attempt
    ) -> tuple[list[Appended], bool]:
        """Marks the duplicates among the messages, and says whether the rest are readable."""
        if not fresh:
            return [], True
        sessions: Sessions = defaultdict(list)
        for message in fresh:
            sessions[message.subject_hash, message.session].append(message)
        if self._runtime.settings.mask_secrets:
            await self._mask(sessions, is_live=isinstance(call, Add))
        if isinstance(call, Add) and _can_be_read_at_once(fresh):
            await self._read(fresh, caller)
        events = [*_openings(sessions, caller, call), *_events(sessions, caller, call.actor)]
        if isinstance(call, Import):
            await self._runtime.right_of_way.give_way()
        appending, encodings = self._append(events, fresh, attempt), self._runtime.encodings
        if not (isinstance(call, Add) and self._runtime.stores.shared_sets):
            appended = await appending
        elif speaker_of(fresh[-1].logged.message) == "user" or not encodings.has_room:
            # A read follows at once, perhaps on another server.
            appended, _ = await asyncio.gather(appending, self._share_encodings(fresh))
        else:
            appended = await appending
            encodings.in_background(fresh[0].subject_hash, self._share_encodings(fresh))
        # Bulk writes keep to the workers' pace, and are too much for a read to fold in passing.
        is_bulk = isinstance(call, Import) or sum(map(_sealed_size, fresh)) > CHEAP_BYTES
        until = until_folded if is_bulk else until_readable
        wait = isinstance(call, Import) or call.wait
        if not (wait and await until(self._runtime, appended)):
            return appended, False
        if is_bulk or await self._may_have_raced(fresh, appended, attempt.checked_to):
            writers, mark = await attempt.writers(_given(fresh), expect_new=False), attempt.mark
            for message in fresh:
                message.is_duplicate = not writers.get(message.id_hash, mark).startswith(mark)
        return appended, True

    async def _may_have_raced(
        self, fresh: list[_Incoming], appended: list[Appended], checked_to: int
    ) -> bool:
        """Whether a parallel write of one of these ids may have come first. Of one subject."""
        if not (given := _given(fresh)) or not (appended and self._runtime.settings.is_fleet):
            return bool(given)
        subject_hash, _, (partition, last) = appended[-1]
        if len(span := range(checked_to, last)) > _LONGEST_LOOK_BACK:
            return True
        with suppress(UnavailableError):
            places = await self._runtime.journal.tail.places_of(subject_hash, partition, span)
            return len(places) >= len(appended)
        return True

    async def _append(
        self, events: list[AnyEvent], messages: list[_Incoming], attempt: Attempt
    ) -> list[Appended]:
        """A partition is folded in order. So on a fleet, a large call goes in a record's worth at
        a time, as the workers take it, and other customers' turns get in between.
        """
        runtime, has_new_ids = self._runtime, all(message.is_new for message in messages)
        if not runtime.settings.is_fleet or sum(map(_sealed_size, messages)) <= _PACED_BYTES:
            return await attempt.append(events, has_new_ids)
        sizes = {message.logged.id: _sealed_size(message) for message in messages}

        def size_of(event: AnyEvent) -> int:
            logged = event.messages if isinstance(event, MessagesAdded) else ()
            return sum(sizes[message.id] for message in logged)

        appended: list[Appended] = []
        deadline = time.monotonic() + _PACING_SECONDS
        for some in validation.split(events, size_of, _RECORD_BYTES, len(events)):
            with suppress(TimeoutError):
                async with asyncio.timeout(deadline - time.monotonic()):
                    await until_folded(runtime, appended)
            await runtime.right_of_way.give_way()
            appended += await attempt.append(some, has_new_ids)
        return appended

    async def _leave_out_repeats(
        self, incoming: list[_Incoming], caller: Caller, attempt: Attempt
    ) -> list[_Incoming]:
        """The fold drops repeats anyway. Doing it here keeps the log small, and keeps a repeated
        import from sealing erased text under a living key.
        """
        _check_size(incoming)
        if caller.subject and any(message.is_staff_note for message in incoming):
            raise ForbiddenError("A key that is bound to a subject may not write staff notes.")
        asked = _given(incoming) | {m.given_hash: m.subject_hash for m in incoming if m.given_hash}
        writers, mark, fresh, seen = await attempt.writers(asked), attempt.mark, [], set()
        for message in incoming:
            writer = writers.get(message.id_hash)
            message.is_duplicate = message.id_hash in seen or not (writer or mark).startswith(mark)
            if not writer and (message.given_hash in writers or message.given_hash in seen):
                message.is_duplicate = True
            if not writer and not message.is_duplicate:
                fresh.append(message)
            seen.add(message.id_hash)
        return await self._with_what_is_said_again(incoming, fresh, writers) if fresh else fresh

    async def _with_what_is_said_again(
        self, incoming: list[_Incoming], fresh: list[_Incoming], writers: dict[str, str]
    ) -> list[_Incoming]:
        """With no id and no time, today's "ok" gets the derived id of an earlier file's.

        It is new if the conversation around it is. A file that is imported again, mended or grown
        has old lines that are longer, or come first, or are most of it.
        """
        journal, again = self._runtime.journal, set[int]()
        sessions: Sessions = defaultdict(list)
        for message in incoming:
            if message.given_hash and message.is_undated:
                sessions[message.subject_hash, message.session].append(message)
        histories = await journal.erasures.of(subject_hash for subject_hash, _ in sessions)
        for (subject_hash, _), messages in sessions.items():
            known = [m for m in messages if m.is_duplicate and m.id_hash in writers]
            if (
                2 * len(known) + messages[0].is_duplicate > len(messages)
                or any(len(text_of(m.logged.message)) > _STOCK_PHRASE for m in known)
                or histories[subject_hash].requests  # It may be what was forgotten.
            ):
                continue
            for before, message in pairwise(messages):
                if message.is_duplicate and message.id_hash in writers and not before.is_duplicate:
                    message.logged.id = derived_id(MESSAGE_PREFIX, before.id_hash, message.id_hash)
                    message.id_hash = journal.secret.id_hash(subject_hash, message.logged.id)
                    message.is_duplicate = False
                    again.add(id(message))
        kept = again | set(map(id, fresh))
        return [message for message in incoming if id(message) in kept] if again else fresh

    async def _mask(self, sessions: Sessions, is_live: bool) -> None:
        """A bare word is a password if the agent has asked for one. Few messages need the look."""
        given = {key: [m.logged.message for m in messages] for key, messages in sessions.items()}
        sizes = {key: sum(m.size for m in messages) for key, messages in sessions.items()}
        replies, echoes, is_bulk = {}, {}, sum(sizes.values()) > _LARGE_BYTES or not is_live
        for key, messages in sessions.items():
            is_huge = sizes[key] > _HUGE_BYTES  # Looking then costs less than telling if to look.
            if is_huge or needs_question(given[key]):
                replies[key] = messages[0].logged.at
            if is_bulk:
                await self._runtime.right_of_way.give_way()
        questions = await self._questions.of(replies) if replies else {}
        for key, own in given.items():
            if (
                sizes[key] > _HUGE_BYTES
                or any(map(may_repeat_secret, own))
                or may_echo(own, questions.get(key, ""))
            ):
                echoes[key] = sessions[key][0].logged.at
            if is_bulk:
                await self._runtime.right_of_way.give_way()
        exposed = await self._questions.after_secrets(echoes) if echoes else {}
        for key, messages in sessions.items():
            known = await self._secrets.of(
                *key, given[key] if is_live else [], exposed.get(key, {})
            )
            mask = partial(_masked, given[key], questions.get(key, ""), key in exposed, known)
            if is_bulk:
                await self._runtime.right_of_way.give_way()
            is_apart = sizes[key] > _HUGE_BYTES and self._runtime.may_start_helpers
            aside = in_another_process if is_apart else in_background
            masked, secrets = await aside(mask) if sizes[key] > _LARGE_BYTES else mask()
            turns = [m.logged.id for m, s in zip(messages, masked, strict=True) if holds_mask(s)]
            if secrets or turns:
                await self._secrets.keep(*key, secrets, turns)
            for message, safe in zip(messages, masked, strict=True):
                if safe != message.logged.message:
                    message.logged.message, message.size = fit(
                        message.logged.message, safe, _MASKED_MESSAGE_BYTES
                    )

    async def _read(self, messages: list[_Incoming], caller: Caller) -> None:
        """What is not read now, as an import is not, is read by `views/reader_backlog.py`."""
        runtime = self._runtime
        rulebook = runtime.live.fold.rulebooks[caller.tenant]
        with suppress(UnavailableError):  # Writes go on, and are read with the examples later.
            async with patiently(runtime):
                rulebook = await taught_rulebook(runtime, runtime.live, caller.tenant)
        messages = [message for message in messages if not message.is_staff_note]
        logged = [message.logged for message in messages]
        readings = await runtime.reader.read(logged, rulebook, urgent=True)
        for message, reading in zip(messages, readings or (), strict=False):
            message.logged.reading = reading
            message.size += 2 * len(reading)

    async def _share_encodings(self, messages: list[_Incoming]) -> None:
        """The reader's pass is at hand here, and no other process then has to encode them."""
        runtime, turns = self._runtime, [m.logged for m in messages if not m.is_staff_note]
        if not runtime.vectorizer.is_wanted or len(turns) > _MOST_ENCODED_AT_ONCE:
            return
        said = [(speaker_of(m.message), text_of(m.message, m.rendering)) for m in turns]
        said = [(role, text) for role, text in said if len(text) <= _LONGEST_ENCODED]
        query = next((text for role, text in reversed(said) if role == "user"), None)
        subject_hash = messages[0].subject_hash
        with runtime.journal.erasures.watching() as heard:
            texts, asked = await runtime.vectorizer.encode_ahead([text for _, text in said], query)
            if query and asked and (acts := await runtime.reader.acts([query])):
                asked.append(Encoding(ACT, query, acts[0].encode()))
        if any(erased.subject_hash == subject_hash for erased in heard):
            recent_passes.forget()  # The erasure may have cleared them too early.
        else:
            await runtime.encodings.share(subject_hash, texts, asked)


def _can_be_read_at_once(messages: list[_Incoming]) -> bool:
    said = (m.size for m in messages if speaker_of(m.logged.message) != "tool")
    return len(messages) <= _MOST_READ_AT_ONCE and sum(said) <= _HUGE_BYTES


def _given(incoming: list[_Incoming]) -> Ids:
    """The ids that something may have written before."""
    return {message.id_hash: message.subject_hash for message in incoming if not message.is_new}


def _masked(
    messages: list[Message], question: str | None, after_secret: bool, known: Known
) -> tuple[list[Message], set[str]]:
    """With the secrets that they held."""
    secrets = repeated(known.fingerprints, messages)
    masked = mask_messages(
        messages,
        question=question,
        after_secret=after_secret or bool(known.fingerprints),
        secrets=secrets,
        unknown=known.unknown,
    )
    return masked, secrets


def read_line(line: object) -> tuple[str, Checked]:
    """A line of the import format: whose it is, and its message."""
    if not isinstance(line, dict):
        raise InvalidInputError(f"the line must be an object, not {type(line).__name__}")
    message = dict(line)
    try:
        owner = Addressed(user=message.pop("user", None), subject=message.pop("subject", None))
    except ValidationError as error:
        raise invalid_input(error) from None
    return owner.whose, check_message(message, "message")


def _openings(sessions: Sessions, caller: Caller, call: Add | Import) -> list[SessionOpened]:
    if not (isinstance(call, Add) and (call.channel or call.case)):
        return []
    return [
        SessionOpened(
            tenant=caller.tenant,
            subject=first.subject,
            session=first.session,
            actor=caller.actor(call.actor),
            id=derived_id(NOTE_PREFIX, call.write_id, first.session),
            at=first.logged.at,
            channel=call.channel,
            case=call.case,
        )
        for first, *_ in sessions.values()
    ]


def _events(sessions: Sessions, caller: Caller, actor: Actor) -> Iterator[AnyEvent]:
    for messages in sessions.values():
        origin: dict[str, Any] = {
            "tenant": caller.tenant,
            "subject": messages[0].subject,
            "session": messages[0].session,
            "actor": caller.actor(actor),
        }
        for are_notes, alike in groupby(messages, lambda message: message.is_staff_note):
            if are_notes:
                yield from (_staff_note(message.logged, origin) for message in alike)
                continue
            for run in validation.split(list(alike), _sealed_size, _RECORD_BYTES, len(messages)):
                yield MessagesAdded(**origin, messages=[message.logged for message in run])


def _staff_note(logged: LoggedMessage, origin: dict[str, Any]) -> StaffNoteAdded:
    fields = {key: value for key, value in logged.message.items() if key != "content"}
    return StaffNoteAdded(
        **origin, id=logged.id, at=logged.at, text=text_of(logged.message), fields=fields
    )


def _sealed_size(message: _Incoming) -> int:
    return message.size + _BYTES_AROUND_A_MESSAGE


def _check_count(messages: Sequence[Any]) -> None:
    if len(messages) > validation.MAX_REQUEST_MESSAGES:
        raise LimitExceededError(
            f"{len(messages):,} messages are over the limit of {validation.MAX_REQUEST_MESSAGES:,} "
            "for one request. Send them in several."
        )


def _check_size(incoming: list[_Incoming]) -> None:
    if sum(message.size for message in incoming) > validation.MAX_REQUEST_BYTES:
        raise LimitExceededError(
            f"The messages are over the limit of {validation.MAX_REQUEST_BYTES // 2**20} MiB "
            "for one request. Send them in several."
        )
