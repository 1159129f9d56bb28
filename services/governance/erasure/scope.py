"""Works out all that an erasure takes. Pure."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from afterlog.projections.erased_rows import Row, places_of, resets_of
from afterlog.projections.facts.retractions import covered, place_of
from afterlog.projections.fold.lineage import Rereading, is_read_by_rules, leaning_on, with_verdicts
from afterlog.projections.rows import Episode, NoteRow, RecordRow, Rows, Statement, ids_behind
from afterlog.projections.rulebook.rulebook import Rulebook
from afterlog.services.views.joined_view import Member
from afterlog.services.views.link_groups import LinkGroup
from afterlog.services.views.view import View
from afterlog.streams.control.history import ErasureJob
from afterlog.streams.events.enrichment import EnrichmentCaughtUp, EnrichmentClaimed, EnrichmentRan
from afterlog.streams.events.facts import FeedbackGiven, FeedbackHandled, RecalledNothing
from afterlog.streams.events.governance import Erased, Extent, FactShared, mark_of
from afterlog.streams.events.links import LinkedSessionEnded
from afterlog.streams.events.messages import MessagesAdded, ReadThrough
from afterlog.streams.events.policies import LessonRejected
from afterlog.streams.events.sessions import SessionEnded
from afterlog.streams.events.teaching import ExampleAdded, ExampleRemoved

AFTERTHOUGHTS = [
    note.type
    for note in (
        FeedbackGiven,
        FeedbackHandled,
        ReadThrough,
        RecalledNothing,
        LessonRejected,
        SessionEnded,
        LinkedSessionEnded,
        EnrichmentClaimed,
        EnrichmentRan,
        EnrichmentCaughtUp,
        ExampleAdded,
        ExampleRemoved,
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
    holds: Callable[[str], bool] | None = None
    """Knows a value that is to go everywhere."""

    def takes(self, row: Row) -> bool:
        if self.extent == "subject" or (self.extent == "sessions" and row.session in self.sessions):
            return True
        return not self.ids.isdisjoint(ids_behind(row))

    def shared_copies(self, view: View) -> list[FactShared]:
        gone = {row.id for row in rows_of(view) if self.takes(row)}
        notes = (note.event for note in view.notes if note.type == FactShared.type)
        trails = (note for note in notes if isinstance(note, FactShared))
        return [trail for trail in trails if not gone.isdisjoint([trail.id, *trail.evidence])]


class Overlap:
    """The records of a job's sessions that were logged after it was worked out, and before it."""

    def __init__(self, job: ErasureJob, seen: int, records: Sequence[RecordRow]) -> None:
        self._job = job
        self._places = {e.id: r.seq for r in reversed(records) if (e := r.erased)}
        touched = {each for part in job.parts for each in part.session_hashes}
        self.sessions: dict[str, set[int]] = defaultdict(set)
        """Their places in the chain, by session hash."""
        for record in records:
            is_late = seen < record.seq < self._places.get(job.id, 0)
            is_near = job.request.erased.extent == "subject" or record.session_hash in touched
            if is_late and is_near and record.type == MessagesAdded.type:
                self.sessions[record.session_hash].add(record.seq)

    def late_facts(self, view: View, rulebook: Rulebook) -> frozenset[str]:
        """What was read from them with the help of turns that are erased."""
        leaning = [s for each in self.sessions for s in self._leaning(each, view, rulebook)]
        return _marks_for(rows_of(view), with_verdicts(leaning, view.statements))

    def _leaning(self, session_hash: str, view: View, rulebook: Rulebook) -> Iterator[Statement]:
        late = self.sessions[session_hash]
        sessions = {turn.session for turn in view.episodes if turn.seq in late}
        statements = [s for s in view.statements if s.seq in late and is_read_by_rules(s)]
        resets = resets_of(self._job.history, session_hash, self._places)
        rereading = Rereading(rulebook, resets)
        destroys, pins = self._job.request.erased.destroys, self._job.history.pins
        for turn in (e for e in view.episodes if e.session in sessions and e.kind == "message"):
            rereading.read(turn)
            # No rebuild can read beside a turn whose key is gone, so only a pin keeps such a fact.
            keys_are_gone = (
                destroys and (turn.key_id, mark_of(view.subject_hash, turn.id)) not in pins
            )
            for s in (s for s in statements if s.message_id == turn.id):
                if not rereading.repeats(s) if keys_are_gone else rereading.leans(s, turn):
                    yield s


def share_of(
    planned: Reach, link_group: LinkGroup, member: Member, others: Sequence[View]
) -> Reach | None:
    """What a plan that was made on the joined view takes from one subject, if anything.

    `others` are that subject's views in the other generations, which may have derived other things.
    """
    if planned.extent == "subject":
        return planned
    homes = (home for item_id in planned.ids for home in link_group.homes_of(item_id))
    ids = frozenset(home.id for home in homes if home.subject_hash == member.subject_hash)
    sessions = {session for session in planned.sessions if member.joins_session(session)}
    whole = sessions if planned.extent == "sessions" else set()
    if whole:
        ids |= of_sessions([member.view, *others], whole).ids
    # The customer's own job is logged in any case: their receipts' queries may quote what goes.
    return Reach(planned.extent, sessions, ids) if ids or whole or not member.links else None


def of_sessions(views: Iterable[View], sessions: Collection[str]) -> Reach:
    """Also takes what any generation made from their messages and sealed elsewhere."""
    rows = [row for view in views for row in rows_of(view)]
    inside = {row.id for row in rows if row.session in sessions and not _is_verdict(row)}
    outside = [row for row in rows if row.session not in sessions]
    return Reach("sessions", sessions, _marks_for(outside, inside))


def with_leaning(share: Reach, view: View, rulebook: Rulebook) -> Reach:
    """Also takes what one generation read from later turns with the help of a message that goes."""
    leaning = leaning_on(Rows(view.episodes, view.statements, []), share.ids, rulebook)
    return replace(share, ids=share.ids | _marks_for(rows_of(view), leaning))


def with_other_spellings(share: Reach, own: View, others: Iterable[View]) -> Reach:
    """Also takes what any rules read from the words of a fact that goes while its message stays."""
    facts = [s for s in own.statements if s.id in share.ids and s.message_id not in share.ids]
    messages = {s.message_id for s in facts}
    staying = (s for s in own.statements if s.message_id in messages and not share.takes(s))
    in_use = {place for statement in staying for place in places_of(statement)}
    marked: set[str] = set()
    for statement in facts:
        free = [place for place in places_of(statement) if place not in in_use]
        if free and share.ids.isdisjoint(statement.sources):
            marked.add(free[len(free) // 2])
    ids = share.ids | marked
    for view in others:
        near = (s for s in view.statements if s.message_id in messages)
        ids |= _marks_for(
            rows_of(view), {s.id for s in near if not marked.isdisjoint(places_of(s))}
        )
    return replace(share, ids=ids)


def with_examples(share: Reach, own: View) -> Reach:
    """Also takes the examples that point at a message that goes, or at the words of such a fact."""
    notes = (row.event for row in own.notes if share.ids and row.type == ExampleAdded.type)
    facts = [s for s in own.statements if s.id in share.ids and not s.verdict]

    def goes(example: ExampleAdded) -> bool:
        spans = ((s.span_start, s.span_end) for s in facts if s.message_id == example.message)
        is_of_a_fact = any(start < example.end and example.start < end for start, end in spans)
        return is_of_a_fact or example.message in share.ids

    gone = {note.id for note in notes if isinstance(note, ExampleAdded) and goes(note)}
    return replace(share, ids=share.ids | gone)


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


def keys_behind(marks: Sequence[str], view: View) -> list[str]:
    """For each mark, the key of its row. For another generation's, the latest key stands in."""
    rows = sorted(rows_of(view), key=lambda row: row.seq) if marks else []
    keys = {mark_of(view.subject_hash, row.id): row.key_id for row in rows}
    return [keys.get(mark, rows[-1].key_id) for mark in marks] if rows else []


def of_items(view: View, item_ids: Collection[str]) -> Reach | None:
    """A fact goes with all that has been said for or against it, but its messages stay."""
    ids = {row.id for row in rows_of(view) if row.id in item_ids}
    for fact in view.facts:
        if any(statement.id in item_ids for statement in fact.statements):
            ids |= {s.id for s in fact.statements} | _verdicts_on(fact.statements, view)
    taken = [row for row in rows_of(view) if not ids.isdisjoint(ids_behind(row))]
    if not taken:
        return None
    sessions = {row.session for row in taken if row.session}
    return Reach("items", sessions, _marks_for(rows_of(view), ids))


def _verdicts_on(statements: Sequence[Statement], view: View) -> set[str]:
    """Not those on another value that was read from the same message."""
    evidence, places = {s.evidence_id for s in statements}, set(map(place_of, statements))
    # A name that has been corrected since stands in the log as it was said.
    logged = (s for s in view.statements if place_of(s) in places)
    topics = {(s.about, s.attribute) for s in (*statements, *logged)}
    on_topic = (s for s in view.statements if (s.about, s.attribute) in topics)
    near = [s for s in on_topic if not s.states_a_value and evidence & set(s.sources)]
    targets = covered(near, [s for s in view.statements if not s.verdict])
    meant = {place: set(map(place_of, each)) for place, each in targets.items()}
    return {s.id for s in near if not meant[place_of(s)] or meant[place_of(s)] & places}


def _marks_for(rows: Sequence[Row], gone: set[str]) -> frozenset[str]:
    """The ids that take the rows which rest on what is gone, and no other rows.

    Rows may share an id, as those of one verdict do. Where only some of them go, they are taken by
    what they rest on.
    """
    taken = [row for row in rows if not gone.isdisjoint(ids_behind(row))]
    staying = {row.id for row in rows if gone.isdisjoint(ids_behind(row))}
    names = (gone.intersection(ids_behind(r)) if r.id in staying else {r.id} for r in taken)
    return frozenset().union(*names)


def _is_verdict(row: Row) -> bool:
    return isinstance(row, Statement) and bool(row.verdict)


def rows_of(view: View) -> list[Episode | Statement | NoteRow]:
    return [*view.episodes, *view.statements, *view.notes]
