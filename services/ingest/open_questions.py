"""Finds what the agent last asked in a session, which decides whether a bare word is a password,
and whether a secret was masked there, which a model may then repeat.

The question may be in working memory, in ClickHouse, or in the log and not yet folded. It may have
been put to a linked visitor. Nothing here waits for a projection, and a store that is down is
passed over: the log has all that the others have, though only its tail can be read in time.
"""

import asyncio
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import chain

from cachetools import LRUCache

from afterlog.api.chat_formats import speaker_of, text_of
from afterlog.api.ids import implicit_session, is_implicit_session
from afterlog.errors import CorruptDataError, UnavailableError
from afterlog.projections.links import LINK_NOTES
from afterlog.projections.rows import Rows
from afterlog.projections.stores.working_memory.port import Snapshot, snapshot_of
from afterlog.services.core.progress import patiently
from afterlog.services.core.runtime import Runtime
from afterlog.services.masking.echoes import kinds_masked_in
from afterlog.services.masking.messages import holds_mask, prompt_of
from afterlog.services.masking.questions import open_question
from afterlog.services.masking.spans import MASKS, has_mask
from afterlog.streams.crypto.sealing import read_envelope
from afterlog.streams.events import links
from afterlog.streams.events.messages import MessagesAdded
from afterlog.streams.log.port import Stored, scan

Session = tuple[str, str]
"""A subject's hash, and the id of one of its sessions."""

Masked = dict[str, frozenset[str]]
"""The ids of turns that held a secret, with its kinds if it was a PIN or a password."""

_LOG_TAIL_RECORDS = 20_000
_LOG_TAIL_BYTES = 32 * 1024 * 1024
_RECORDS_PER_READ = 200
_CACHED_SUBJECTS = 50_000
_PAST_MIDNIGHT = timedelta(hours=1)


@dataclass(slots=True)
class _Links:
    """Whom a subject is linked to, either way. Its notes may be taken in any order, and twice."""

    made: dict[str, str] = field(default_factory=dict)
    ended: set[str] = field(default_factory=set)
    known_to: int = 0
    """Every note before this offset is in."""

    @property
    def others(self) -> set[str]:
        return {other for link, other in self.made.items() if link not in self.ended}

    def take(self, note: object) -> None:
        match note:
            case links.VisitorListed():
                self.made[note.link] = note.visitor_hash
            case links.LinkProposed():
                self.made[note.id] = note.customer_hash
            case links.VisitorsDelisted() | links.LinksEnded() | links.LinksWithdrawn():
                self.ended.update(note.links)


@dataclass(slots=True)
class _Past:
    """What has been found of one subject so far."""

    sessions: Collection[tuple[str, ...]]
    """The conversations that are asked about. See `_conversation`."""
    links: _Links
    since: int
    """Every record from this offset to the log's end has been seen."""
    for_secrets: bool
    """The look goes on past the question, to the subject's first record."""
    masked: dict[str, Masked] = field(default_factory=lambda: defaultdict(dict))
    """By session."""
    spans: list[tuple[int, int]] = field(default_factory=list)
    turns: dict[tuple[int, int], tuple[int, str, str]] = field(default_factory=dict)
    """Those that prompt, by offset and place in the record: the time, session and text."""

    def saw(self, start: int, end: int) -> None:
        self.spans.append((start, end))
        for low, high in sorted(self.spans, reverse=True):
            if low < self.since <= high:
                self.since = low

    def take(self, rows: Rows) -> None:
        for row in rows.episodes:
            if is_masked := has_mask(row.text):
                self.masked[row.session][row.id] = kinds_masked_in(row.text, row.role)
            may_prompt = row.role == "assistant" or is_masked
            if may_prompt and row.kind == "message" and self.wants(row.session):
                text = prompt_of(row.message)
                self.turns[row.offset, row.n] = row.recorded_us, row.session, text
        for note in rows.notes:
            if note.type in LINK_NOTES:
                self.links.take(note.event)

    def wants(self, session: str) -> bool:
        return any(session in conversation for conversation in self.sessions)

    def said(self, conversation: tuple[str, ...]) -> list[tuple[int, int, int, str]]:
        """A turn from before a gap is left out, since a later one may lie in the gap."""
        return [
            (recorded_us, offset, n, text)
            for (offset, n), (recorded_us, session, text) in self.turns.items()
            if session in conversation and offset >= self.since
        ]

    @property
    def is_settled(self) -> bool:
        if self.for_secrets:
            return not self.since
        return all(_question([self], each) is not None for each in self.sessions)

    @property
    def has_links(self) -> bool:
        return self.since <= self.links.known_to


class OpenQuestions:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._links: LRUCache[str, _Links] = LRUCache(_CACHED_SUBJECTS)
        """Working memory holds only a subject's latest records, and a link may be much older."""

    async def of(self, replies: dict[Session, datetime]) -> dict[Session, str | None]:
        """Given the time of a reply in each session, its question: "" if none, None if unknown."""
        conversations = {key: _conversation(key[1], at) for key, at in replies.items()}
        pasts = await self._pasts(conversations, for_secrets=False)
        return {key: _question(pasts[key].values(), conversations[key]) for key in replies}

    async def after_secrets(self, replies: dict[Session, datetime]) -> dict[Session, Masked]:
        """Those in which one was masked, or may have been, for all that the stores can say."""
        conversations = {key: _conversation(key[1], at) for key, at in replies.items()}
        found = {}
        for key, pasts in (await self._pasts(conversations, for_secrets=True)).items():
            each = (past.masked[s] for past in pasts.values() for s in conversations[key])
            masked = {turn: kinds for turns in each for turn, kinds in turns.items()}
            if masked or any(past.since for past in pasts.values()):
                found[key] = masked
        return found

    async def _pasts(
        self, conversations: dict[Session, tuple[str, ...]], for_secrets: bool
    ) -> dict[Session, dict[str, _Past]]:
        """Of each session's subject, and of all that are linked to it."""
        link_groups: dict[Session, dict[str, _Past]] = {key: {} for key in conversations}
        unread = {key: {key[0]} for key in conversations}
        while any(unread.values()):
            wanted: dict[str, set[tuple[str, ...]]] = defaultdict(set)
            for key, subjects in unread.items():
                for subject_hash in subjects:
                    wanted[subject_hash].add(conversations[key])
            pasts = await self._read(wanted, for_secrets)
            for key, subjects in unread.items():
                link_groups[key] |= {subject_hash: pasts[subject_hash] for subject_hash in subjects}
                linked = {other for each in subjects for other in pasts[each].links.others}
                unread[key] = linked - link_groups[key].keys()
        return link_groups

    async def _read(
        self, wanted: dict[str, set[tuple[str, ...]]], for_secrets: bool
    ) -> dict[str, _Past]:
        partitions: dict[int, dict[str, set[tuple[str, ...]]]] = defaultdict(dict)
        for subject_hash, sessions in wanted.items():
            partitions[self._runtime.journal.partition_of(subject_hash)][subject_hash] = sessions
        found = await asyncio.gather(
            *(self._read_partition(*each, for_secrets) for each in partitions.items())
        )
        return {subject_hash: past for pasts in found for subject_hash, past in pasts.items()}

    async def _read_partition(
        self, partition: int, wanted: dict[str, set[tuple[str, ...]]], for_secrets: bool
    ) -> dict[str, _Past]:
        """The cheapest source comes first, and each is asked only for what is still missing."""
        runtime = self._runtime
        tails = snapshot_of(runtime.live.working, partition, dict.fromkeys(wanted, 0))
        end, snapshot = await asyncio.gather(runtime.stores.events.end(partition), tails)
        pasts = {
            subject_hash: _Past(
                sessions, self._links.get(subject_hash) or _Links(), end, for_secrets
            )
            for subject_hash, sessions in wanted.items()
        }
        with suppress(UnavailableError):
            async with patiently(self._runtime):
                applied = self._from_working_memory(snapshot, pasts)
                if end - applied <= _RECORDS_PER_READ:
                    await self._from_log(partition, pasts, applied)
        if unsure := {h: p for h, p in pasts.items() if not (p.is_settled and p.has_links)}:
            with suppress(UnavailableError):
                async with patiently(self._runtime):
                    await self._from_clickhouse(partition, unsure)
            with suppress(UnavailableError):
                async with patiently(self._runtime):  # Its keys may have to come from ClickHouse.
                    await self._from_log(partition, unsure, max(0, end - _LOG_TAIL_RECORDS))
        for subject_hash, past in pasts.items():
            if past.has_links:
                past.links.known_to = max(past.links.known_to, end)
                self._links[subject_hash] = past.links
        return pasts

    def _from_working_memory(self, snapshot: Snapshot | None, pasts: dict[str, _Past]) -> int:
        """Gives the offset that it has reached."""
        if snapshot is None:
            return 0
        for subject_hash, past in pasts.items():
            start = snapshot.flushed
            if (tail := snapshot.tails.get(subject_hash)) and tail.entries:
                past.take(Rows.of(tail.entries))
                is_whole = len(tail.entries) == tail.head.seq
                start = 0 if is_whole else min(start, tail.entries[0].record.offset)
            past.saw(start, snapshot.applied)
        return snapshot.applied

    async def _from_clickhouse(self, partition: int, pasts: dict[str, _Past]) -> None:
        tables = self._runtime.live.tables
        checkpoint = await tables.checkpoints.read(partition)
        if checkpoint.offset:
            sessions = {h: set(chain(*past.sessions)) for h, past in pasts.items()}
            rows = await tables.prompts_and_links(sessions, list(MASKS))
            for turn in rows.episodes:
                pasts[turn.subject_hash].take(Rows([turn], [], []))
            for note in rows.notes:
                pasts[note.subject_hash].take(Rows([], [], [note]))
        (await tables.checkpoints.read(partition)).require(checkpoint)
        for past in pasts.values():
            past.saw(0, checkpoint.offset)

    async def _from_log(self, partition: int, pasts: dict[str, _Past], floor: int) -> None:
        """Reads backwards, no further than `floor`, until each is settled."""
        size = 0
        while size < _LOG_TAIL_BYTES:
            end = max((p.since for p in pasts.values() if not p.is_settled), default=0)
            if end <= floor:
                return
            start = max(floor, end - _RECORDS_PER_READ)
            async for records in scan(self._runtime.stores.events, partition, start, end):
                size += sum(len(record.value) for record in records)
                for record in records:
                    if past := pasts.get(record.key.hex()):
                        with suppress(CorruptDataError):  # The fold puts it in quarantine.
                            await self._take_record(record, past)
            for past in pasts.values():
                past.saw(start, end)
            await asyncio.sleep(0)  # SQLite answers without letting other calls in.

    async def _take_record(self, record: Stored, past: _Past) -> None:
        journal = self._runtime.journal
        envelope = read_envelope(record, journal.secret)
        header = envelope.header
        if header.type != MessagesAdded.type and header.type not in LINK_NOTES:
            return
        event = envelope.open(await journal.keyring.for_opening([header.key_id]))
        past.links.take(event)
        if isinstance(event, MessagesAdded) and past.wants(event.session):
            for n, logged in enumerate(event.messages):
                if holds_mask(logged.message):
                    said = text_of(logged.message, logged.rendering), speaker_of(logged.message)
                    past.masked[event.session][logged.id] = kinds_masked_in(*said)
                if text := prompt_of(logged.message):
                    past.turns[record.offset, n] = header.recorded_us, event.session, text


def _conversation(session: str, at: datetime) -> tuple[str, ...]:
    """The sessions that may hold the question. One with no name is cut in two at midnight."""
    if is_implicit_session(session):
        with suppress(OverflowError):
            return tuple({session, implicit_session(at - _PAST_MIDNIGHT)})
    return (session,)


def _question(link_group: Collection[_Past], conversation: tuple[str, ...]) -> str | None:
    turns = sorted((turn for past in link_group for turn in past.said(conversation)), reverse=True)
    question = open_question(text for *_, text in turns)
    return question if question or not any(past.since for past in link_group) else None
