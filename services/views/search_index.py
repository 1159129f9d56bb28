"""A view's searchable documents: episodes, each value of a fact, notes on tasks, and policies."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple, get_args

import numpy as np

from afterlog.api.recall import Kind
from afterlog.projections.embedding.built_in import BuiltInEmbedder
from afterlog.projections.embedding.embedder import Embedder, Vectors
from afterlog.projections.embedding.vectorizer import decode_vectors, digest_of, encoding_of
from afterlog.projections.facts import Interval, value_key
from afterlog.projections.facts.values import renamed
from afterlog.projections.kinds import kind_of
from afterlog.projections.policies import Version, wording_of
from afterlog.projections.rows import Episode, NoteRow, Statement
from afterlog.projections.stores.clickhouse.tables import VectorTable
from afterlog.services.core.runtime import Runtime
from afterlog.services.ranking import Document, SearchIndex
from afterlog.services.ranking.model import Mask
from afterlog.services.views.held_facts import HeldFacts
from afterlog.streams.events.sessions import TaskUpdated

_KINDS: tuple[str, ...] = get_args(Kind)
_WHILE_THEY_HOLD = ("fact", "lesson", "policy")
_CHEAPER_THAN_A_QUERY = 4
_MOST_TO_EMBED = 256
"""A second or two of work. A read that lacks more than this embeds only the newest few."""
_NEWEST_FEW = 16


class TaskNote(NamedTuple):
    """The words that one update gave a task."""

    task: str
    text: str
    note: NoteRow


class PolicyText(NamedTuple):
    """The words of one version of a policy."""

    text: str
    note: NoteRow


Row = Episode | Statement | TaskNote | PolicyText


class Catalogue:
    def __init__(self) -> None:
        self._index = SearchIndex()
        self._unindexed: list[Document] = []
        self.rows: list[Row] = []
        self.without_vectors: set[int] = set()
        self.user_names: set[str] = set()
        """The words of the names that the user's messages are signed with."""
        self.utc_offset = 0
        """Of the user's last message, in seconds."""
        self._kinds = bytearray()
        self._episode_rows: dict[str, int] = {}
        self._fact_rows: dict[tuple[str, str, str], int] = {}
        self._renamed: list[Statement] = []
        self._held: tuple[HeldFacts, dict[int, Interval]] | None = None
        self._policy_rows: dict[str, int] = {}
        self._policies: tuple[Sequence[Version], dict[int, Version], Mask] | None = None
        self._episodes = self._statements = self._notes = 0

    @property
    def nbytes(self) -> int:
        return self._index.nbytes

    @property
    def index(self) -> SearchIndex:
        """Indexing is slow, and left until now so that a read can first send for the vectors."""
        if self._unindexed:
            documents, self._unindexed = self._unindexed, []
            self._index.extend(documents)
        return self._index

    def kind_of(self, row: int) -> str:
        return _KINDS[self._kinds[row]]

    def searchable(self, held: Collection[int], kinds: Collection[str] | None) -> Mask:
        """Which rows are of these kinds, leaving out all facts and policies but those given."""
        codes = np.frombuffer(bytes(self._kinds), np.uint8)
        allowed = np.array([kind not in _WHILE_THEY_HOLD for kind in _KINDS])[codes]
        allowed[list(held)] = True
        if kinds:
            allowed &= np.array([kind in kinds for kind in _KINDS])[codes]
        return allowed

    def rows_of(self, held: HeldFacts) -> dict[int, Interval]:
        """The facts that hold, by their rows."""
        if self._held is None or self._held[0] is not held:
            self._held = held, {self.row_of(fact): fact for fact in held.active}
        return self._held[1]

    def policy_rows(self, versions: Sequence[Version]) -> tuple[dict[int, Version], Mask]:
        """By their rows, and as a mask."""
        kept = self._policies
        if kept is None or kept[0] is not versions or len(kept[2]) != len(self.rows):
            rows = {self._policy_rows[version.id]: version for version in versions}
            kept = self._policies = versions, rows, self.searchable(rows, ["policy"])
        return kept[1], kept[2]

    def row_of(self, fact: Interval) -> int:
        return self._fact_rows[_topic(fact.latest)]

    def place_of(self, episode: Episode) -> int:
        return self._episode_rows[episode.id]

    def evidence_rows(self, fact: Interval) -> list[int]:
        rows = (self._episode_rows.get(statement.message_id) for statement in fact.statements)
        return [row for row in rows if row is not None]

    def set_vectors(self, row: int, vectors: Vectors) -> None:
        if row in self.without_vectors:
            self.index.set_vectors(row, vectors)
            self.without_vectors.remove(row)

    def set_stored_vectors(
        self, stored: Mapping[str, str], fits: Callable[[str], bool] | None = None
    ) -> None:
        """Takes what it lacks from encoded vectors, given by the digests of their texts."""
        encoded = {
            row: vectors
            for row in sorted(self.without_vectors)
            if (vectors := stored.get(digest_of(self.rows[row].text))) is not None
            and (fits is None or fits(self.rows[row].text))
        }
        self.index.add_vectors(list(encoded), decode_vectors(encoded.values()))
        self.without_vectors.difference_update(encoded)

    def catch_up(
        self, episodes: Sequence[Episode], statements: Sequence[Statement], notes: Sequence[NoteRow]
    ) -> None:
        new: list[Episode | Statement | NoteRow] = [*episodes[self._episodes :]]
        new += statements[self._statements :]
        new += notes[self._notes :]
        self._episodes, self._statements, self._notes = len(episodes), len(statements), len(notes)
        # In log order, so that the index is the same whether it grew or was loaded at once.
        new.sort(key=lambda row: row.seq)
        for row in new:
            rows = [row, *self._renamed_by(row, statements)]
            self._unindexed += filter(None, map(self._admit, rows))

    def _renamed_by(
        self, row: Episode | Statement | NoteRow, statements: Sequence[Statement]
    ) -> list[Statement]:
        """A fact that has passed to a corrected name is searched under that name."""
        if not (isinstance(row, Statement) and row.renames):
            return []
        earlier = (s for s in (*statements, *self._renamed) if s.seq < row.seq)
        copies = [copy for s in earlier if (copy := renamed(s, row)) is not s]
        self._renamed += copies
        return copies

    def _admit(self, row: Episode | Statement | NoteRow) -> Document | None:
        if isinstance(row, Episode):
            self._episode_rows[row.id] = len(self.rows)
            if (row.kind, row.role) == ("message", "user"):
                self.user_names.update(row.name.split())
                self.utc_offset = row.utc_offset
            name, at = row.name or None, (row.at_us, row.utc_offset)
            return self._add(row, Document(row.kind, row.text, row.role, name, row.session, *at))
        if isinstance(row, NoteRow) and (wording := wording_of(row)):
            self._policy_rows[row.id] = len(self.rows)
            document = Document("policy", wording, "", None, row.session, row.at_us)
            return self._add(PolicyText(wording, row), document)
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
            "lesson" if kind_of(row).is_lesson else "fact",
            row.text,
            row.source,
            None,
            row.session,
            row.at_us,
            row.utc_offset,
            row.importance,
            source=self._episode_rows.get(row.message_id),
            standing=kind_of(row).guides_advice,
        )


def _task_note(row: NoteRow) -> TaskNote | None:
    if row.type != TaskUpdated.type or not isinstance(update := row.event, TaskUpdated):
        return None
    words = [update.goal, *update.done, *update.pending, *update.constraints]
    text = "; ".join(filter(None, words))
    return TaskNote(update.task, text, row) if text else None


def _source(row: Row) -> Episode | Statement | NoteRow:
    return row.note if isinstance(row, TaskNote | PolicyText) else row


def _topic(statement: Statement) -> tuple[str, str, str]:
    return statement.about, statement.attribute, value_key(statement.value)


async def load_vectors(
    runtime: Runtime, embedder: Embedder, catalogue: Catalogue, subject_hashes: Sequence[str]
) -> None:
    """Those that are stored. The subjects are those that the catalogue's view joins.

    A store that the English model embedded serves those vectors until it is embedded again.
    """
    if len(catalogue.without_vectors) <= _NEWEST_FEW:
        is_warm = len(catalogue.without_vectors) < len(catalogue.rows)
        for row in sorted(catalogue.without_vectors):
            vectors = runtime.vectorizer.at_hand(embedder, catalogue.rows[row].text)
            if vectors is not None:
                catalogue.set_vectors(row, vectors)
        flushed_us = (time.time() - runtime.settings.flush_seconds) * 1e6
        lacking = (_source(catalogue.rows[row]) for row in catalogue.without_vectors)
        if is_warm and all(source.recorded_us > flushed_us for source in lacking):
            return  # A live conversation's latest rows are not stored yet.
    if len(catalogue.without_vectors) > _CHEAPER_THAN_A_QUERY:
        table = VectorTable(runtime.stores.clickhouse, embedder.name)
        for subject_hash in subject_hashes:
            catalogue.set_stored_vectors(await table.by_digest(subject_hash))
    if isinstance(embedder, BuiltInEmbedder) and len(catalogue.without_vectors) > _NEWEST_FEW:
        table = VectorTable(runtime.stores.clickhouse, embedder.english.name)
        for subject_hash in subject_hashes:
            catalogue.set_stored_vectors(await table.by_digest(subject_hash), embedder.is_english)


async def embed_missing(runtime: Runtime, embedder: Embedder, catalogue: Catalogue) -> int:
    """Says how many documents are still without."""
    missing = sorted(catalogue.without_vectors)
    rows = missing if len(missing) <= _MOST_TO_EMBED else missing[-_NEWEST_FEW:]
    if rows:
        texts = [catalogue.rows[row].text for row in rows]
        results = await runtime.vectorizer.embed(embedder, texts, urgent=True)
        made = defaultdict(list)
        for row, vectors in zip(rows, results, strict=True):
            catalogue.set_vectors(row, vectors)
            found = catalogue.rows[row]
            made[_source(found).subject_hash].append(encoding_of(embedder, found.text, vectors))
        for subject_hash, encodings in made.items():
            runtime.encodings.share_soon(subject_hash, encodings)
    return len(missing) - len(rows)
