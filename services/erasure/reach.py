"""Works out all that an erasure takes. Pure."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

from afterlog.projections.erasing import Row, ids_behind
from afterlog.projections.rows import Episode, NoteRow, Statement
from afterlog.projections.rulebook.rulebook import Rulebook
from afterlog.services.erasure.leaning import leaning_on
from afterlog.services.links.family import Family
from afterlog.services.links.joining import Member
from afterlog.services.retrieval.view import View
from afterlog.streams.events.enrichment import EnrichmentCaughtUp, EnrichmentClaimed, EnrichmentRan
from afterlog.streams.events.erasure import Erased, Extent, mark_of
from afterlog.streams.events.feedback import FeedbackGiven, RecalledNothing
from afterlog.streams.events.links import LinkedSessionEnded
from afterlog.streams.events.policies import LessonRejected
from afterlog.streams.events.sessions import SessionEnded
from afterlog.streams.events.sharing import FactShared

AFTERTHOUGHTS = [
    note.type
    for note in (
        FeedbackGiven,
        RecalledNothing,
        LessonRejected,
        SessionEnded,
        LinkedSessionEnded,
        EnrichmentClaimed,
        EnrichmentRan,
        EnrichmentCaughtUp,
    )
]
"""The types of notes that are about a conversation and add nothing to it, so keep none alive."""


@dataclass(frozen=True, slots=True)
class Reach:
    extent: Extent
    sessions: Collection[str] = ()
    """Those that go whole, or with the extent `items`, those that lose something."""
    ids: frozenset[str] = field(default_factory=frozenset)
    """What goes although its key stays."""

    def takes(self, row: Row) -> bool:
        if self.extent == "subject" or (self.extent == "sessions" and row.session in self.sessions):
            return True
        return not self.ids.isdisjoint(ids_behind(row))

    def shared_copies(self, view: View) -> list[FactShared]:
        gone = {row.id for row in _rows(view) if self.takes(row)}
        notes = (note.event for note in view.notes if note.type == FactShared.type)
        trails = (note for note in notes if isinstance(note, FactShared))
        return [trail for trail in trails if not gone.isdisjoint([trail.id, *trail.evidence])]


def share_of(
    planned: Reach, family: Family, member: Member, others: Sequence[View]
) -> Reach | None:
    """What a plan that was made on the joined view takes from one subject, if anything.

    `others` are that subject's views in the other generations, which may have derived other things.
    """
    if planned.extent == "subject":
        return planned
    homes = (home for item_id in planned.ids for home in family.homes_of(item_id))
    ids = frozenset(home.id for home in homes if home.subject_hash == member.subject_hash)
    sessions = {session for session in planned.sessions if member.joins_session(session)}
    whole = sessions if planned.extent == "sessions" else set()
    if whole:
        ids |= of_sessions([member.view, *others], whole).ids
    # The customer's own job is logged in any case: their receipts' queries may quote what goes.
    return Reach(planned.extent, sessions, ids) if ids or whole or not member.links else None


def of_sessions(views: Iterable[View], sessions: Collection[str]) -> Reach:
    """Also takes what any generation made from their messages and sealed elsewhere."""
    rows = [row for view in views for row in _rows(view)]
    inside = {row.id for row in rows if row.session in sessions}
    outside = (row for row in rows if row.session not in sessions)
    derived = frozenset(row.id for row in outside if not inside.isdisjoint(ids_behind(row)))
    return Reach("sessions", sessions, derived)


def with_leaning(share: Reach, view: View, rulebook: Rulebook) -> Reach:
    """Also takes what one generation read from later turns with the help of a message that goes."""
    leaning = leaning_on(view, share.ids, rulebook)
    if not leaning:
        return share
    taken = (row.id for row in _rows(view) if not leaning.isdisjoint(ids_behind(row)))
    return replace(share, ids=share.ids.union(taken))


def idle_since(view: View, sessions: Collection[str], cutoff_us: int) -> set[str]:
    """Those of the sessions in which nothing has been said since."""
    said: list[Episode | Statement | NoteRow] = [
        *view.episodes,
        *(statement for statement in view.statements if not statement.verdict),
        *(note for note in view.notes if note.type not in AFTERTHOUGHTS),
    ]
    return set(sessions) - {row.session for row in said if row.at_us >= cutoff_us}


def named_by(parts: Sequence[Erased]) -> Callable[[Row], bool]:
    """What an erasure that was worked out elsewhere takes."""
    keys = {key_id for part in parts for key_id in part.key_ids}
    marks = {mark for part in parts for mark in part.marks}
    return lambda row: (
        row.key_id in keys or any(mark_of(row.subject_hash, i) in marks for i in ids_behind(row))
    )


def of_item(view: View, item_id: str) -> Reach | None:
    """A fact goes with all that has been said for or against it, but its messages stay."""
    ids = {row.id for row in _rows(view) if row.id == item_id}
    for fact in view.facts:
        if any(statement.id == item_id for statement in fact.statements):
            evidence = {statement.evidence_id for statement in fact.statements}
            topic = fact.latest.about, fact.latest.attribute
            on_topic = (s for s in view.statements if (s.about, s.attribute) == topic)
            ids |= {s.id for s in fact.statements}
            ids |= {s.id for s in on_topic if not s.states_a_value and evidence & set(s.sources)}
    taken = [row for row in _rows(view) if not ids.isdisjoint(ids_behind(row))]
    if not taken:
        return None
    sessions = {row.session for row in taken if row.session}
    return Reach("items", sessions, frozenset(row.id for row in taken))


def _rows(view: View) -> list[Episode | Statement | NoteRow]:
    return [*view.episodes, *view.statements, *view.notes]
