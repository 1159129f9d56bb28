"""Works out what a query asks for: its vector, its time, and what its pronouns stand for."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone
from itertools import islice
from typing import NamedTuple

from afterlog.api.base import Recency
from afterlog.api.ids import new_id
from afterlog.api.recall import BuildContext, Search
from afterlog.api.times import to_micros
from afterlog.errors import UnavailableError
from afterlog.projections.embedding.vectorizer import EmbeddedQuery
from afterlog.projections.extraction.times import query_time
from afterlog.projections.extraction.times.model import Window
from afterlog.projections.reader.dialogue_acts import POINTING, Act
from afterlog.projections.sessions import Session
from afterlog.projections.text.terms import terms, topic_terms, topic_words
from afterlog.services.core.dispatch import Caller, stamp
from afterlog.services.core.runtime import Runtime
from afterlog.services.ranking import Begun, Query, TimeRead
from afterlog.services.ranking.cues import without_names
from afterlog.services.views.reads import Reading, Reads
from afterlog.services.views.references import Reference, act_by_rules, opens_with_pronoun, resolve
from afterlog.services.views.search_index import embed_missing, load_vectors
from afterlog.streams.concurrency import meanwhile
from afterlog.streams.events.facts import NOTE_PREFIX, RecalledNothing

_LONGEST_QUERY = 2000
_MOST_CHASERS = 5
_ENOUGH_TO_TELL = 200
_SURELY_PERSONAL = 0.75
_TALK = frozenset(
    terms(
        "talk discuss say tell told ask chat speak spoke mention happen remember remind "
        "conversation leave call contact "
        "聊 说 谈 讨论 问 提到 发生 记得 沟通 咨询 对话 事 我们 咱们 啥 来着 过"
    )
)
"""Words that ask what was said, and name no topic."""


class Asked(NamedTuple):
    """The sessions that a query points at by their time. The ranker weighs dates for itself."""

    sessions: list[Session]
    """The latest first."""
    window: tuple[int, int] | None
    """For "last time", the span of the previous session."""
    leans: bool
    """The query asks for nothing but what was said then."""


def time_asked(read: TimeRead, reading: Reading, session: str | None) -> Asked | None:
    query, found = read
    if found is None:
        return None
    rest = query
    for start, end in reversed(found.spans):
        rest = f"{rest[:start]} {rest[end:]}"
    leans = _TALK.issuperset(topic_words(rest, within=query))
    if found.occasion == "previous_session" and not found.windows:
        previous = _previous_session(reading, session)
        return _all_of(previous, leans) if previous else None
    spoken = (each for each in reading.view.working.latest_first if each.turns) if leans else ()
    sessions = [each for each in spoken if any(_overlaps(each, w) for w in found.windows)]
    return Asked(sessions, None, leans) if sessions else None


def matter_taken_up(
    query: str, reading: Reading, session: str | None, chasers: Collection[str]
) -> Asked | None:
    """A conversation that opens with "Any update?" goes on from the latest that raised a matter.

    `chasers` are the openings that raised none.
    """
    opening = reading.session(session).outline.opening
    if opening and opening.text.strip() != query.strip():
        return None
    raised = (each for text, each in _openings(reading, session) if text not in chasers)
    return next((_all_of(each, leans=True) for each in raised), None)


def _openings(reading: Reading, session: str | None) -> list[tuple[str, Session]]:
    earlier = islice(reading.view.working.before(session), _MOST_CHASERS)
    return [(each.outline.opening.text, each) for each in earlier if each.outline.opening]


def _all_of(session: Session, leans: bool) -> Asked:
    return Asked([session], (session.turns[0].at_us, session.turns[-1].at_us + 1), leans)


def _previous_session(reading: Reading, session: str | None) -> Session | None:
    """Where the asking session is not named, it is the latest one, if that is still active."""
    earlier = [each for each in reading.view.working.before(session) if each.turns]
    if session is None and earlier[1:] and reading.status(earlier[0]) == "active":
        return earlier[1]
    return next(iter(earlier), None)


def _overlaps(session: Session, window: Window) -> bool:
    start, end = window
    return (start is None or session.turns[-1].at_us >= to_micros(start)) and (
        end is None or session.turns[0].at_us < to_micros(end)
    )


@dataclass(frozen=True, slots=True)
class Understood:
    query: Query
    """For the subject read."""
    reference: Reference | None
    time: Asked | None
    text: str
    """As it was asked."""
    begun: Begun | None
    act: Act
    has_topic: bool

    @property
    def is_idle(self) -> bool:
        """It asks for nothing, as "hello" and "yes, please" do."""
        return not (self.reference or self.time or self.has_topic or self.act in POINTING)

    @property
    def goes_on(self) -> bool:
        """From the turns before it, as "Does it come in blue?" does."""
        return self.act in POINTING or opens_with_pronoun(self.text)

    def for_included(self) -> Query:
        """Another subject has its own sessions and entities, and may hold general knowledge."""
        return replace(self.query, text=self.text, session=None, echo=None, scope=None)


async def begin_asking(reads: Reads, call: BuildContext | Search, caller: Caller) -> Reading:
    """Begins a read, and in the same round trip gets what other servers have encoded for it."""
    runtime = reads.runtime
    if not (runtime.stores.shared_sets and runtime.vectorizer.is_wanted and call.query):
        return await reads.begin(call, caller)
    subject_hash = runtime.journal.secret.subject_hash(caller.tenant, call.whose)
    fetching = runtime.encodings.fetch_for_a_read(subject_hash)
    return (await asyncio.gather(reads.begin(call, caller), fetching))[0]


async def understand(
    runtime: Runtime,
    reading: Reading,
    text: str,
    session: str | None,
    recency: Recency | None,
    as_turn: bool = False,
) -> Understood:
    """`as_turn` is for what a user has said, as against keywords.

    It may have been added as a message, which is no memory, and may leave its topic unsaid. One
    that is idle is not embedded, since nothing is searched for it.
    """

    def read() -> Understood:
        settings, catalogue = runtime.settings, reading.view.catalogue
        reference = resolve(
            text, reading, session, points_back=act in POINTING if as_turn else None
        )
        now = _by_the_speakers_clock(reading.now, catalogue.utc_offset)
        time_read = TimeRead(text, query_time(text, now)) if len(text) <= _LONGEST_QUERY else None
        time = time_asked(time_read, reading, session) if time_read else None
        if not time and (act == "follow-up" or (act == "reference" and not reference)):
            time = matter_taken_up(text, reading, session, chasers)
        meant = reference.candidates[0].value if reference and reference.leans else None
        query = Query(
            f"{text} {meant}" if meant else text,
            None,
            now,
            session,
            time.window if time else None,
            _echo(text, reading, session) if as_turn else None,
            recency=recency or settings.recency,
            decay_per_day=settings.decay_per_day,
            time_read=time_read,
        )
        understood = Understood(query, reference, time, text, None, act, has_topic)
        if understood.is_idle or not catalogue.rows:
            return understood
        return replace(understood, begun=catalogue.index.begin(query))

    act: Act = "other"
    chasers: list[str] = []
    has_topic = True
    if as_turn:
        (act,) = await _acts(runtime, [text])
        has_topic = act != "courtesy" and bool(topic_terms(text[:_ENOUGH_TO_TELL]))
    if act in POINTING:
        openings = [opening for opening, _ in _openings(reading, session)]
        acts = zip(openings, await _acts(runtime, openings), strict=True)
        chasers = [opening for opening, its in acts if its == "follow-up"]
    elif not has_topic and (understood := read()).is_idle:
        return understood
    head = reading.view.head
    embedded, understood = await meanwhile(_embed(runtime, reading, text), read)
    scope = embedded.scope if embedded else None
    if act in POINTING and scope and scope.personal >= _SURELY_PERSONAL:
        act = "other"  # It is as short as a follow-up, and has a topic: "Where did I move?"
        understood = read()
    elif reading.view.head != head:  # Another read has brought in more since.
        understood = read()
    if embedded is None:
        return understood
    return replace(understood, query=replace(understood.query, **embedded._asdict()))


def _by_the_speakers_clock(now: datetime, offset: int) -> datetime:
    """A clock in UTC says nothing of where the speaker's day begins. Their own offset does."""
    if offset and not now.utcoffset():
        with suppress(OverflowError):  # At the calendar's ends.
            return now.astimezone(timezone(timedelta(seconds=offset)))
    return now


async def _acts(runtime: Runtime, texts: list[str]) -> list[Act]:
    """The rules work alone where there is no model. What they take for a follow-up is one."""
    by_rules = list(map(act_by_rules, texts))
    learned = await runtime.reader.acts(texts) or by_rules
    return [a if a == "follow-up" else b for a, b in zip(by_rules, learned, strict=True)]


def _echo(text: str, reading: Reading, session: str | None) -> int | None:
    turns = reversed(reading.session(session).turns)
    last = next((turn for turn in turns if turn.role == "user"), None)
    is_echo = last and last.text.strip() == text.strip()
    return reading.view.catalogue.place_of(last) if last and is_echo else None


async def _embed(runtime: Runtime, reading: Reading, text: str) -> EmbeddedQuery | None:
    """Gives the documents their vectors too."""
    held = [(each.view.catalogue, each.link_group.hashes) for each in reading.all]
    if not any(catalogue.rows for catalogue, _ in held):
        return None
    try:
        embedder = await runtime.vectorizer.embedder()
        if embedder is None:
            if runtime.vectorizer.is_wanted:
                raise UnavailableError("The embedding model could not be loaded.")
            return None
        embedded, *_ = await asyncio.gather(
            runtime.vectorizer.understand(without_names(text, reading.view.catalogue.user_names)),
            *(load_vectors(runtime, embedder, *each) for each in held if each[0].without_vectors),
        )
        if embedded is None:
            return None
        missing = sum(
            [await embed_missing(runtime, embedder, e.view.catalogue) for e in reading.all]
        )
    except UnavailableError as error:
        reading.warnings.append(f"{error} This read matched by keywords alone.")
        return None
    if missing:
        reading.warnings.append(
            f"{missing} items have no vectors yet, and were matched by keywords alone. "
            "sync() waits for them."
        )
    return embedded


async def note_empty_recall(runtime: Runtime, reading: Reading) -> None:
    """For a read whose query found nothing relevant. A few of these queue the enricher again."""
    call, caller = reading.call, reading.caller
    view = reading.view
    remembered = view.episodes and not await runtime.journal.opted_out(view.subject_hash)
    if call.record and call.known_at is None and remembered:
        note = RecalledNothing(
            tenant=caller.tenant,
            subject=call.whose,
            id=new_id(NOTE_PREFIX),
            **stamp(runtime, call, caller),
        )
        await runtime.journal.append([note])
