"""All that is known of one subject, in this process's memory."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Protocol, TypeVar

from afterlog.projections.erased_rows import rows_without
from afterlog.projections.facts import Interval
from afterlog.projections.fold.late_readings import Unread
from afterlog.projections.links import Links
from afterlog.projections.rows import Episode, Head, NoteRow, Rows, Statement
from afterlog.projections.sessions import Sessions
from afterlog.services.views.held_facts import FactHistory, HeldFacts
from afterlog.services.views.search_index import Catalogue


class Weighed(Protocol):
    @property
    def nbytes(self) -> int: ...


T = TypeVar("T")
W = TypeVar("W", bound=Weighed)

_MOST_BYTES = 4 * 2**20
_BYTES_AN_ENTRY = 200


class Memo:
    """It lives in the view, so that an erasure, which drops the view, drops it too."""

    def __init__(self) -> None:
        self._values: dict[object, Any] = {}
        self._bytes = 0
        self._attached: dict[object, Any] = {}

    @property
    def nbytes(self) -> int:
        return self._bytes + sum(each.nbytes for each in self._attached.values())

    def attached(self, key: object, make: Callable[[], W]) -> W:
        """For what grows with the view, and so costs too much to start over."""
        if key not in self._attached:
            self._attached[key] = make()
        value: W = self._attached[key]
        return value

    def get(self, key: object, make: Callable[[], T], size: int) -> T:
        """`size` is roughly the bytes of the key and the value. When full, it starts over."""
        if key not in self._values:
            made = make()
            if self._bytes > _MOST_BYTES:
                self._values, self._bytes = {}, 0
            self._values[key] = made
            self._bytes += _BYTES_AN_ENTRY + size
        value: T = self._values[key]
        return value


class View:
    """It only grows. Another read may extend it at any `await`, so use it between them."""

    def __init__(self, subject_hash: str) -> None:
        self.subject_hash = subject_hash
        self.head = Head()
        self.read_to = -1
        """It has all of the subject's rows from before this offset."""
        self.episodes: list[Episode] = []
        """In log order, as are the statements and the notes."""
        self.statements: list[Statement] = []
        self.notes: list[NoteRow] = []
        self.episode_by_id: dict[str, Episode] = {}
        self.sessions: dict[str, list[Episode]] = {}
        """Each in the order in which it happened."""
        self.memo = Memo()
        self.joined: View | None = None
        """This and the views of its visitors as one, kept here to share its place in the cache."""
        self._links = Links()
        self._unread = Unread()
        self._catalogue = Catalogue()
        self._working = Sessions()
        self._row_bytes = 0

    @property
    def nbytes(self) -> int:
        own = 2000 + self._row_bytes + self.memo.nbytes + self._catalogue.nbytes
        return own + (self.joined.nbytes if self.joined else 0)

    @property
    def links(self) -> Links:
        self._links.catch_up(self.notes)
        return self._links

    def unread(self, edition: str) -> list[Episode]:
        """The messages that the learned reader has yet to read for this edition of the rules."""
        return self._unread.of(self.episodes, self.notes, edition)

    @property
    def subject(self) -> str | None:
        """Its name, unless nothing is held under it."""
        rows = (table[0] for table in (self.notes, self.episodes, self.statements) if table)
        return next((row.subject for row in rows), None)

    @property
    def facts(self) -> list[Interval]:
        return self._fact_history.facts

    def facts_held(self, now_us: int) -> HeldFacts:
        return self._fact_history.at(now_us)

    @cached_property
    def _fact_history(self) -> FactHistory:
        return FactHistory(self.statements, self.episode_by_id)

    @property
    def working(self) -> Sessions:
        self._working.catch_up(self.episodes, self.notes)
        return self._working

    @property
    def catalogue(self) -> Catalogue:
        """Indexed on first use, since many reads search nothing."""
        self._catalogue.catch_up(self.episodes, self.statements, self.notes)
        return self._catalogue

    def extend(self, rows: Rows, head: Head) -> None:
        """Takes all rows from at most one past the present head up to `head`."""
        if head.seq <= self.head.seq:
            return
        self.add(rows_without(rows, lambda row: row.seq <= self.head.seq))
        self.head = head

    def add(self, rows: Rows) -> None:
        """Takes rows that come after all that it has."""
        self._add_episodes(rows.episodes)
        if rows.statements:
            self.statements += rows.statements
            self._row_bytes += sum(1200 + len(row.value) for row in rows.statements)
            self.__dict__.pop("_fact_history", None)
        self.notes += rows.notes
        self._row_bytes += sum(1000 + len(row.body) for row in rows.notes)

    def without(self, gone: Callable[[Episode | Statement | NoteRow], bool]) -> "View":
        rest = View(self.subject_hash)
        rest.add(
            Rows(
                [row for row in self.episodes if not gone(row)],
                [row for row in self.statements if not gone(row)],
                [row for row in self.notes if not gone(row)],
            )
        )
        rest.head = self.head
        return rest

    def as_known_at(self, moment_us: int) -> "View":
        """A view of its own, so that not even term statistics know of what came later."""
        if self.head.recorded_us <= moment_us:
            return self
        return self.without(lambda row: row.recorded_us > moment_us)

    def _add_episodes(self, episodes: list[Episode]) -> None:
        self.episodes += episodes
        late = set()
        for episode in episodes:
            self.episode_by_id[episode.id] = episode
            turns = self.sessions.setdefault(episode.session, [])
            if turns and episode.at_us < turns[-1].at_us:
                late.add(episode.session)
            turns.append(episode)
            self._row_bytes += 1600 + 2 * len(episode.text) + len(episode.body)
        for session in late:
            self.sessions[session].sort(key=lambda episode: episode.order)
