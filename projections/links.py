"""Folds one subject's notes into its links: to its customer, and from its visitors. Pure."""

from collections.abc import Sequence
from typing import NamedTuple

from afterlog.projections.rows import NoteRow
from afterlog.streams.events import links as notes

LINK_NOTES = frozenset(
    note.type
    for note in (
        notes.VisitorListed,
        notes.LinkProposed,
        notes.LinkMade,
        notes.LinksWithdrawn,
        notes.LinksEnded,
        notes.VisitorsDelisted,
        notes.LinkedSessionEnded,
        notes.LinkedFactsKept,
    )
)


class Link(NamedTuple):
    id: str
    customer_hash: str
    session_hashes: frozenset[str]
    whole: bool
    made: NoteRow
    closed: dict[str, int]
    """By session hash, the place in the visitor's log at which that session ended."""
    kept: set[str]
    """The ids of facts that it takes, though they were asserted later and in no session."""
    ended: NoteRow | None = None


class Links:
    def __init__(self) -> None:
        self.listed: dict[str, str] = {}
        """As a customer: the hash of each link's visitor, who says whether it is in force."""
        self.proposed: dict[str, notes.LinkProposed] = {}
        self.in_force: dict[str, Link] = {}
        """As a visitor. All are to one customer, who may have signed in several times."""
        self.ended: list[Link] = []
        self._seen = 0

    @property
    def customer_hash(self) -> str | None:
        return next((link.customer_hash for link in self.in_force.values()), None)

    def catch_up(self, rows: Sequence[NoteRow]) -> None:
        for row in rows[self._seen :]:
            if row.type in LINK_NOTES:
                self._apply(row)
        self._seen = len(rows)

    def _apply(self, row: NoteRow) -> None:
        match note := row.event:
            case notes.VisitorListed():
                self.listed[note.link] = note.visitor_hash
            case notes.VisitorsDelisted():
                self.listed = {i: whose for i, whose in self.listed.items() if i not in note.links}
            case notes.LinkProposed():
                self.proposed[note.id] = note
            case notes.LinkMade() if note.link in self.proposed:
                self._make(self.proposed.pop(note.link), row)
            case notes.LinksWithdrawn():
                for link_id in note.links:
                    self.proposed.pop(link_id, None)
            case notes.LinksEnded():
                ending = [self.in_force.pop(i) for i in note.links if i in self.in_force]
                self.ended += [link._replace(ended=row) for link in ending]
            case notes.LinkedSessionEnded():
                for link in self.in_force.values():
                    link.closed.setdefault(note.session_hash, row.seq)
            case notes.LinkedFactsKept():
                for link in self.in_force.values():
                    link.kept.update(note.facts)

    def _make(self, terms: notes.LinkProposed, row: NoteRow) -> None:
        if self.customer_hash in (None, terms.customer_hash):
            sessions = frozenset(terms.session_hashes)
            link = Link(terms.id, terms.customer_hash, sessions, terms.whole, row, {}, set())
            self.in_force[link.id] = link
