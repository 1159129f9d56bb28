"""Works out what a query asks for: its vector, its time, and what its pronouns stand for."""

import asyncio
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from afterlog.api.base import Recency
from afterlog.api.ids import new_id
from afterlog.api.times import to_micros
from afterlog.errors import UnavailableError
from afterlog.projections.extraction.times import query_time
from afterlog.projections.extraction.times.model import Window
from afterlog.projections.sessions import Session
from afterlog.projections.text.terms import terms, topic_terms, topic_words
from afterlog.services.core.dispatch import stamp
from afterlog.services.core.runtime import Runtime
from afterlog.services.ranking import Begun, Query
from afterlog.services.views.reads import Reading
from afterlog.services.views.references import Reference, chinese, english, only_chases, resolve
from afterlog.services.views.references.resolution import topic_weight
from afterlog.services.views.search_index import embed_missing, load_vectors
from afterlog.streams.concurrency import meanwhile
from afterlog.streams.events.facts import NOTE_PREFIX, RecalledNothing

# The sessions that a query points at by their time. The ranker weighs dates for itself.


_LONGEST_QUERY = 2000
_MOST_CHASERS = 5
_TALK = frozenset(
    terms(
        "talk discuss say tell told ask chat speak spoke mention happen remember remind "
        "conversation leave call contact "
        "聊 说 谈 讨论 问 提到 发生 记得 沟通 咨询 对话 事 我们 咱们 啥 来着 过"
    )
)
"""Words that ask what was said, and name no topic."""


class Asked(NamedTuple):
    sessions: list[Session]
    """The latest first."""
    window: tuple[int, int] | None
    """For "last time", the span of the previous session."""
    leans: bool
    """The query asks for nothing but what was said then."""


def time_asked(query: str, reading: Reading, session: str | None) -> Asked | None:
    found = query_time(query, reading.now) if len(query) <= _LONGEST_QUERY else None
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


def matter_taken_up(query: str, reading: Reading, session: str | None) -> Asked | None:
    """A conversation that opens with "Any update?" goes on from the latest that raised a matter."""
    opening = reading.session(session).outline.opening
    if opening and opening.text.strip() != query.strip():
        return None
    earlier = islice(reading.view.working.before(session), _MOST_CHASERS)
    raised = (s for s in earlier if s.outline.opening and not only_chases(s.outline.opening.text))
    return next((_all_of(each, leans=True) for each in raised), None)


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


# Tells a query that goes on from the turns before it: "Does it come in blue?".


_OPENING = 60
_LITTLE = 3
"""Two words of English weigh less than this, and so does one of Chinese."""


def goes_on(query: str) -> bool:
    return only_chases(query) or _opens_with_pronoun(query)


def says_little_but_it(query: str) -> bool:
    """As "Can I cancel it?" and 那个能取消吗 do."""
    if len(query) > _OPENING:
        return False
    for language in (english, chinese):
        rest, pronouns = language.PRONOUN.subn(" ", language.EMPTY.sub(" ", query))
        if pronouns:
            return topic_weight(rest) < _LITTLE
    return False


def _opens_with_pronoun(query: str) -> bool:
    """Whether a pronoun comes before any topic, and so stands for something said earlier."""
    for language in (english, chinese):
        plain = language.EMPTY.sub(" ", query[:_OPENING])
        if match := language.PRONOUN.search(plain):
            return not topic_terms(plain[: match.start()])
    return False


_ENOUGH_TO_TELL = 200
_ENGLISH_MODEL = "all-minilm"
"""Part of its name on the hub and at endpoints. Any other model is trusted in every language."""


@dataclass(frozen=True, slots=True)
class Understood:
    query: Query
    """For the subject read."""
    reference: Reference | None
    time: Asked | None
    text: str
    """As it was asked."""
    begun: Begun | None

    @property
    def is_idle(self) -> bool:
        """It asks for nothing, as "hello" and "yes, please" do."""
        return not (self.reference or self.time or topic_terms(self.text[:_ENOUGH_TO_TELL]))

    def for_included(self) -> Query:
        """Another subject has its own sessions and entities."""
        return replace(self.query, text=self.text, session=None, echo=None)


async def understand(
    runtime: Runtime,
    reading: Reading,
    text: str,
    session: str | None,
    recency: Recency | None,
    as_turn: bool = False,
) -> Understood:
    """`as_turn` is for what a user has said, as against keywords.

    It may have been added as a message, which is no memory, and may leave its topic unsaid.
    """

    def read() -> Understood:
        settings, catalogue = runtime.settings, reading.view.catalogue
        chases = as_turn and only_chases(text)
        reference = resolve(text, reading, session, chases)
        time = time_asked(text, reading, session)
        if not time and (chases or (as_turn and not reference and says_little_but_it(text))):
            time = matter_taken_up(text, reading, session)
        meant = reference.candidates[0].value if reference and reference.leans else None
        query = Query(
            f"{text} {meant}" if meant else text,
            None,
            reading.now,
            session,
            time.window if time else None,
            _echo(text, reading, session) if as_turn else None,
            recency=recency or settings.recency,
            decay_per_day=settings.decay_per_day,
        )
        begun = catalogue.index.begin(query) if catalogue.rows else None
        return Understood(query, reference, time, text, begun)

    head = reading.view.head
    vector, understood = await meanwhile(_embed(runtime, reading, text), read)
    if reading.view.head != head:  # Another read has brought in more since.
        understood = read()
    embedder = None if vector is None else await runtime.vectorizer.embedder()
    english = embedder is not None and _ENGLISH_MODEL in embedder.label.lower()
    query = replace(understood.query, vector=vector, english_model=english)
    return replace(understood, query=query)


def _echo(text: str, reading: Reading, session: str | None) -> int | None:
    turns = reversed(reading.session(session).turns)
    last = next((turn for turn in turns if turn.role == "user"), None)
    is_echo = last and last.text.strip() == text.strip()
    return reading.view.catalogue.place_of(last) if last and is_echo else None


async def _embed(runtime: Runtime, reading: Reading, text: str) -> NDArray[np.float32] | None:
    """Gives the documents their vectors too."""
    held = [(each.view.catalogue, each.link_group.hashes) for each in reading.all]
    try:
        embedder = await runtime.vectorizer.embedder() if any(c.rows for c, _ in held) else None
        if embedder is None:
            return None
        vector, *_ = await asyncio.gather(
            runtime.vectorizer.embed_query(text),
            *(load_vectors(runtime, embedder, *each) for each in held if each[0].without_vectors),
        )
        if vector is None:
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
    return vector


async def note_empty_recall(runtime: Runtime, reading: Reading) -> None:
    """For a read whose query found nothing relevant. A few of these queue the enricher again."""
    call, caller = reading.call, reading.caller
    view = reading.view
    remembered = view.episodes and not runtime.journal.opted_out(view.subject_hash)
    if call.record and call.known_at is None and remembered:
        note = RecalledNothing(
            tenant=caller.tenant,
            subject=call.whose,
            id=new_id(NOTE_PREFIX),
            **stamp(runtime, call, caller),
        )
        await runtime.journal.append([note])
