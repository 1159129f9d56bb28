"""Makes one view of a customer's rows and those of the visitors linked to them. Pure.

Every row of it is a copy that bears the customer's hash, and has its place in one order by the
time of recording. So facts, sessions and ranking treat it as any other view. Only `subject` still
says under which id a row was written, and `homes_of` under which id it is logged.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

from afterlog.api.ids import RESERVED_PREFIX, derived_id
from afterlog.projections.facts.retractions import accepted
from afterlog.projections.links import Link
from afterlog.projections.rows import Episode, NoteRow, Rows, Statement
from afterlog.projections.sessions import IdleTimes
from afterlog.services.views.view import View
from afterlog.streams.crypto.ciphers import StoreSecret
from afterlog.streams.events.sessions import OWN_SESSION

Row = TypeVar("Row", Episode, Statement, NoteRow)

_ALIAS_PREFIX = f"{RESERVED_PREFIX}v"
_SEQ_BITS = _SUBJECT_BITS = 32


class Home(NamedTuple):
    """Where something is logged, and its id there."""

    subject_hash: str
    id: str


class _Joined(NamedTuple):
    link: Link
    """The latest that names the session."""
    idle_from_us: int
    ended_seq: float


@dataclass(frozen=True, slots=True)
class Member:
    view: View
    secret: StoreSecret
    idle: IdleTimes
    links: Sequence[Link] = ()
    """None for the subject that is read, whose rows all count."""
    _sessions: dict[str, _Joined | None] = field(default_factory=dict, init=False)
    _asserted: dict[str, Statement] = field(default_factory=dict, init=False)

    @property
    def subject_hash(self) -> str:
        return self.view.subject_hash

    @property
    def subject(self) -> str:
        return self.view.subject or ""

    def joins_session(self, session: str) -> bool:
        """One that began after the sign-in may be another person's, on the same device."""
        if self.links and session.startswith(OWN_SESSION):
            versions = [row for row in self.view.notes if row.session == session]
            return bool(versions) and all(map(self.joins, versions))
        return not self.links or self._joined(session) is not None

    def joins_record(self, session: str, seq: int, moment_us: int) -> bool:
        """For a read, whose session may be one that nothing was written to."""
        before = any(link.whole and seq < link.made.seq for link in self.links)
        return not self.links or before or self.joins_at(session, seq, moment_us)

    def joins_at(self, session: str, seq: int, moment_us: int) -> bool:
        """So may what is written to an old session, once it has ended or been idle since."""
        joined = self._joined(session)
        return joined is not None and (
            seq < joined.link.made.seq
            or (seq < joined.ended_seq and moment_us < joined.idle_from_us)
        )

    def joins(self, row: Episode | Statement | NoteRow) -> bool:
        if not self.links or any(row.id in link.kept for link in self.links):
            return True
        if evidence := self._evidence_of(row):
            return all(map(self.joins, evidence))
        if isinstance(row, Statement) and row.verdict and not (row.value or row.covers):
            return True  # A bulk correction or its undoing, which holds nothing that was said.
        if row.session and not row.session.startswith(OWN_SESSION):
            return self.joins_at(row.session, row.seq, _moment(row))
        return any(
            row.seq == link.made.seq or (link.whole and row.seq < link.made.seq)
            for link in self.links
        )

    def _evidence_of(self, row: Episode | Statement | NoteRow) -> list[Episode | Statement]:
        """A verdict or a model's reading goes with what it rests on, however late it is logged."""
        ids = [] if isinstance(row, NoteRow) else row.sources
        if isinstance(row, Statement) and row.message_id:
            ids = [*ids, row.message_id]
        if isinstance(row, Statement) and row.covers:
            ids = [row.covers]
        if not ids:
            return []
        if not self._asserted:
            said = (s for s in self.view.statements if not s.verdict)
            self._asserted.update({s.evidence_id: s for s in said})
        found = (self.view.episode_by_id.get(i) or self._asserted.get(i) for i in ids)
        return [source for source in found if source and source.seq < row.seq]

    def _joined(self, session: str) -> _Joined | None:
        if session not in self._sessions:
            named = self.secret.session_hash(self.subject_hash, session)
            link = next((k for k in reversed(self.links) if named in k.session_hashes), None)
            self._sessions[session] = link and _Joined(
                link, self._idle_from(session, link), link.closed.get(named, math.inf)
            )
        return self._sessions[session]

    def _idle_from(self, session: str, link: Link) -> int:
        """Only the channel from before the sign-in counts, or a later writer could stretch it."""
        known = self.view.working.by_id.get(session)
        label = known.labels.get("channel") if known else None
        idle_us = self.idle.of(label.value if label and label.source.seq < link.made.seq else None)
        last_us = link.made.recorded_us
        for turn in sorted(known.turns if known else (), key=lambda turn: turn.seq):
            if turn.seq < link.made.seq or _moment(turn) < last_us + idle_us:
                last_us = max(last_us, _moment(turn))
        return last_us + idle_us


class JoinedView(View):
    def __init__(self, members: Sequence[Member]) -> None:
        """The customer comes first."""
        super().__init__(members[0].subject_hash)
        self.members = members
        self.head = members[0].view.head
        self._homes: dict[str, list[Home]] = defaultdict(list)
        self._aliases: dict[Home, str] = {}
        self._repeats: dict[Home, Episode] = {}
        self._taken = [(0, 0, 0)] * len(members)
        self._last_seq = 0
        new = self._take()
        self._tell_apart([rows.episodes for rows in new])
        linked_us = max(link.made.recorded_us for member in members for link in member.links)
        self._add([rows._replace(statements=_settled(rows.statements, linked_us)) for rows in new])

    def homes_of(self, item_id: str) -> Sequence[Home]:
        """Several if it was written under several ids. The first is the one that is shown."""
        return self._homes.get(item_id, ())

    def catch_up(self, members: Sequence[Member]) -> bool:
        """False if it has to be made anew: the links have changed, or the new rows do not fit."""
        if list(map(_identity, members)) != list(map(_identity, self.members)):
            return False
        self.members = members
        new = self._take()
        ids = [episode.id for rows in new for episode in rows.episodes]
        if len(set(ids)) < len(ids) or not self.episode_by_id.keys().isdisjoint(ids):
            return False
        if any(_seq(table[0]) <= self._last_seq for rows in new for table in rows if table):
            return False
        self._add(new)
        self.head = members[0].view.head
        return True

    def _take(self) -> list[Rows]:
        """Each member's rows that have not been looked at yet, as far as its links join them."""
        new = []
        for n, member in enumerate(self.members):
            view, (episodes, statements, notes) = member.view, self._taken[n]
            self._taken[n] = len(view.episodes), len(view.statements), len(view.notes)
            new.append(
                Rows(
                    [row for row in view.episodes[episodes:] if member.joins(row)],
                    [row for row in view.statements[statements:] if member.joins(row)],
                    [row for row in view.notes[notes:] if member.joins(row)],
                )
            )
        return new

    def _tell_apart(self, episodes: Sequence[Sequence[Episode]]) -> None:
        """An id is unique only within its subject.

        A transcript that is sent again after the sign-in repeats its messages, and the first write
        wins. Where an id stands for two different messages, the customer's keeps it.
        """
        by_id: dict[str, list[Episode]] = defaultdict(list)
        for episode in (episode for own in episodes for episode in own):
            by_id[episode.id].append(episode)
        for rivals in (rivals for rivals in by_id.values() if len(rivals) > 1):
            same = sorted((e for e in rivals if _said(e) == _said(rivals[0])), key=_seq)
            self._repeats |= {_home(episode): same[0] for episode in same[1:]}
            for other in (e for e in rivals if _said(e) != _said(rivals[0])):
                self._aliases[_home(other)] = derived_id(_ALIAS_PREFIX, *_home(other))

    def _add(self, new: Sequence[Rows]) -> None:
        episodes = map(self._episode, _in_order(rows.episodes for rows in new))
        joined = Rows(
            [episode for episode in episodes if episode],
            [self._statement(row) for row in _in_order(rows.statements for rows in new)],
            [self._copy(row) for row in _in_order(rows.notes for rows in new)],
        )
        self._last_seq = max([self._last_seq, *(table[-1].seq for table in joined if table)])
        self.add(joined)

    def _episode(self, row: Episode) -> Episode | None:
        copy = self._copy(row)
        copy.sources = [self._id(row, source) for source in row.sources]
        return None if _home(row) in self._repeats else copy

    def _statement(self, row: Statement) -> Statement:
        copy = self._copy(row)
        copy.message_id, copy.covers = self._id(row, row.message_id), self._id(row, row.covers)
        copy.sources = [self._id(row, source) for source in row.sources]
        if first := self._repeats.get(Home(row.subject_hash, row.message_id)):
            # It is no newer for having been sent again. It stays, so that a correction reaches it.
            copy.at_us = first.at_us
            if row.valid_from_us == row.at_us:
                copy.valid_from_us = first.at_us
        return copy

    def _copy(self, row: Row) -> Row:
        item_id = self._id(row, row.id)
        if _home(row) not in self._homes[item_id]:
            self._homes[item_id].append(_home(row))
        return replace(row, subject_hash=self.subject_hash, seq=_seq(row), id=item_id)

    def _id(self, row: Episode | Statement | NoteRow, named: str) -> str:
        return self._aliases.get(Home(row.subject_hash, named), named) if self._aliases else named


def _moment(row: Episode | Statement | NoteRow) -> int:
    """A writer cannot get under a link by dating a write back."""
    return max(row.at_us, row.recorded_us)


def _seq(row: Episode | Statement | NoteRow) -> int:
    """It depends on the row alone, so that a cursor holds as visitors come and go."""
    subject = int(row.subject_hash[: _SUBJECT_BITS // 4], 16)
    return (row.recorded_us << _SUBJECT_BITS | subject) << _SEQ_BITS | row.seq


def _in_order(tables: Iterable[Sequence[Row]]) -> list[Row]:
    return sorted((row for table in tables for row in table), key=_seq)


def _settled(statements: list[Statement], linked_us: int) -> list[Statement]:
    """A write from before the link expected a version of its own subject, and is judged by it."""
    earlier = [s for s in statements if s.recorded_us <= linked_us]
    kept = [
        s if s.expected_version is None else replace(s, expected_version=None)
        for s in accepted(earlier)[0]
    ]
    return [*kept, *statements[len(earlier) :]]


def _identity(member: Member) -> tuple[View, list[str]]:
    return member.view, [link.id for link in member.links]


def _home(row: Episode | Statement | NoteRow) -> Home:
    return Home(row.subject_hash, row.id)


def _said(episode: Episode) -> tuple[str, ...]:
    return episode.kind, episode.session, episode.role, episode.text
