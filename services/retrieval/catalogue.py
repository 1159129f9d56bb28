"""A view's searchable documents: episodes, each value that a fact has had, and notes on tasks."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, get_args

import numpy as np

from afterlog.projections.embedding.port import Vectors
from afterlog.projections.facts import Interval, value_key
from afterlog.projections.rows import Episode, NoteRow, Statement
from afterlog.services.api.recall import Kind
from afterlog.services.retrieval.held_facts import HeldFacts
from afterlog.services.retrieval.ranking import Document, SearchIndex
from afterlog.services.retrieval.ranking.model import Mask
from afterlog.streams.events.sessions import TaskUpdated

_KINDS: tuple[str, ...] = get_args(Kind)
_FACT_KINDS = ("fact", "lesson")


class TaskNote(NamedTuple):
    """The words that one update gave a task."""

    task: str
    text: str
    note: NoteRow


Row = Episode | Statement | TaskNote


class Catalogue:
    def __init__(self) -> None:
        self.index = SearchIndex()
        self.rows: list[Row] = []
        self.without_vectors: set[int] = set()
        self._kinds = bytearray()
        self._episode_rows: dict[str, int] = {}
        self._fact_rows: dict[tuple[str, str, str], int] = {}
        self._held: tuple[HeldFacts, dict[int, Interval]] | None = None
        self._episodes = self._statements = self._notes = 0

    def kind_of(self, row: int) -> str:
        return _KINDS[self._kinds[row]]

    def searchable(self, fact_rows: Collection[int], kinds: Collection[str] | None) -> Mask:
        """Which rows are of these kinds, leaving out all facts but those given."""
        codes = np.array(self._kinds, dtype=np.uint8)
        allowed = np.array([kind not in _FACT_KINDS for kind in _KINDS])[codes]
        allowed[list(fact_rows)] = True
        if kinds:
            allowed &= np.array([kind in kinds for kind in _KINDS])[codes]
        return allowed

    def rows_of(self, held: HeldFacts) -> dict[int, Interval]:
        """The facts that hold, by their rows."""
        if self._held is None or self._held[0] is not held:
            self._held = held, {self.row_of(fact): fact for fact in held.active}
        return self._held[1]

    def row_of(self, fact: Interval) -> int:
        return self._fact_rows[_topic(fact.latest)]

    def place_of(self, episode: Episode) -> int:
        return self._episode_rows[episode.id]

    def evidence_rows(self, fact: Interval) -> list[int]:
        rows = (self._episode_rows.get(statement.message_id) for statement in fact.statements)
        return [row for row in rows if row is not None]

    def set_vectors(self, row: int, vectors: Vectors) -> None:
        if row in self.without_vectors:
            self.without_vectors.remove(row)
            self.index.set_vectors(row, vectors)

    def catch_up(
        self, episodes: Sequence[Episode], statements: Sequence[Statement], notes: Sequence[NoteRow]
    ) -> None:
        new: list[Episode | Statement | NoteRow] = [*episodes[self._episodes :]]
        new += statements[self._statements :]
        new += notes[self._notes :]
        self._episodes, self._statements, self._notes = len(episodes), len(statements), len(notes)
        # In log order, so that the index is the same whether it grew or was loaded at once.
        new.sort(key=lambda row: row.seq)
        documents = [document for row in new if (document := self._admit(row))]
        if documents:
            self.index.extend(documents)

    def _admit(self, row: Episode | Statement | NoteRow) -> Document | None:
        if isinstance(row, Episode):
            self._episode_rows[row.id] = len(self.rows)
            name, at = row.name or None, (row.at_us, row.utc_offset)
            return self._add(row, Document(row.kind, row.text, row.role, name, row.session, *at))
        if isinstance(row, NoteRow):
            task = _task_note(row)
            if task is None:
                return None
            return self._add(task, Document("summary", task.text, "", None, row.session, row.at_us))
        if not row.states_a_value or _topic(row) in self._fact_rows:
            return None
        self._fact_rows[_topic(row)] = len(self.rows)
        return self._add(row, self._fact_document(row))

    def _add(self, row: Row, document: Document) -> Document:
        self.without_vectors.add(len(self.rows))
        self.rows.append(row)
        self._kinds.append(_KINDS.index(document.kind))
        return document

    def _fact_document(self, row: Statement) -> Document:
        return Document(
            "lesson" if row.kind == "lesson" else "fact",
            row.text,
            row.source,
            None,
            row.session,
            row.at_us,
            row.utc_offset,
            row.importance,
            source=self._episode_rows.get(row.message_id),
            standing=row.kind in ("preference", "constraint"),
        )


def _task_note(row: NoteRow) -> TaskNote | None:
    if row.type != TaskUpdated.type or not isinstance(update := row.event, TaskUpdated):
        return None
    words = [update.goal, *update.done, *update.pending, *update.constraints]
    text = "; ".join(filter(None, words))
    return TaskNote(update.task, text, row) if text else None


def _topic(statement: Statement) -> tuple[str, str, str]:
    return statement.about, statement.attribute, value_key(statement.value)
