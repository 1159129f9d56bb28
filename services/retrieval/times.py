"""The sessions that a query points at by their time. The ranker weighs dates for itself."""

from itertools import islice
from typing import NamedTuple

from afterlog.projections.extraction.times import query_time
from afterlog.projections.extraction.times.model import Window
from afterlog.projections.sessions import Session
from afterlog.projections.text.terms import terms, topic_words
from afterlog.services.retrieval.reads import Reading
from afterlog.services.retrieval.references import only_chases
from afterlog.streams.times import to_micros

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
