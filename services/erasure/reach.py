"""Works out all that an erasure takes. Pure."""

from collections.abc import Collection
from dataclasses import dataclass, field

from afterlog.projections.erasing import Row, ids_behind, rows_without
from afterlog.projections.rows import Rows
from afterlog.services.retrieval.view import View
from afterlog.streams.events.erasure import Extent
from afterlog.streams.events.sharing import FactShared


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

    def leaves(self, view: View) -> View:
        after = View(view.subject_hash)
        rows = Rows(view.episodes, view.statements, view.notes)
        after.extend(rows_without(rows, self.takes), view.head)
        return after

    def shared_copies(self, view: View) -> list[FactShared]:
        gone = {row.id for row in _rows(view) if self.takes(row)}
        notes = (note.event for note in view.notes if note.type == FactShared.type)
        return [n for n in notes if isinstance(n, FactShared) and not gone.isdisjoint(n.evidence)]


def of_sessions(view: View, sessions: Collection[str]) -> Reach:
    """Also takes what was made from their messages and sealed elsewhere, such as a trait."""
    inside = {row.id for row in _rows(view) if row.session in sessions}
    outside = (row for row in _rows(view) if row.session not in sessions)
    derived = frozenset(row.id for row in outside if not inside.isdisjoint(ids_behind(row)))
    return Reach("sessions", sessions, derived)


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


def _rows(view: View) -> list[Row]:
    return [*view.episodes, *view.statements, *view.notes]
