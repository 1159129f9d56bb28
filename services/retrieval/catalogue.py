"""A view's searchable documents: each message, and each value that a fact has ever had."""

from collections.abc import Collection, Sequence
from typing import get_args

import numpy as np

from afterlog.projections.embedding.port import Vectors
from afterlog.projections.facts.timeline import value_key
from afterlog.projections.rows import Episode, Statement
from afterlog.services.api.recall import Kind
from afterlog.services.retrieval.ranking import Document, SearchIndex
from afterlog.services.retrieval.ranking.model import Mask

_KINDS: tuple[str, ...] = get_args(Kind)
_FACT_KINDS = ("fact", "lesson")


class Catalogue:
    def __init__(self) -> None:
        self.index = SearchIndex()
        self.rows: list[Episode | Statement] = []
        self._kinds = bytearray()
        self.without_vectors: set[int] = set()
        self._fact_rows: dict[tuple[str, str, str], int] = {}
        self._episodes = self._statements = 0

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

    def row_of(self, statement: Statement) -> int:
        return self._fact_rows[_topic(statement)]

    def set_vectors(self, row: int, vectors: Vectors) -> None:
        if row in self.without_vectors:
            self.without_vectors.remove(row)
            self.index.set_vectors(row, vectors)

    def catch_up(self, episodes: Sequence[Episode], statements: Sequence[Statement]) -> None:
        new: list[Episode | Statement] = [*episodes[self._episodes :]]
        new += statements[self._statements :]
        self._episodes, self._statements = len(episodes), len(statements)
        # In log order, so that the index is the same whether it grew or was loaded at once.
        new.sort(key=lambda row: row.seq)
        documents = [document for row in new if (document := self._admit(row))]
        if documents:
            self.index.extend(documents)

    def _admit(self, row: Episode | Statement) -> Document | None:
        if isinstance(row, Episode):
            document = Document(
                row.kind,
                row.text,
                row.role,
                row.name or None,
                row.session,
                row.at_us,
                row.utc_offset,
            )
        elif row.retracts or _topic(row) in self._fact_rows:
            return None
        else:
            self._fact_rows[_topic(row)] = len(self.rows)
            kind = "lesson" if row.kind == "lesson" else "fact"
            document = Document(
                kind,
                row.text,
                row.source,
                None,
                row.session,
                row.at_us,
                row.utc_offset,
                row.importance,
            )
        self.without_vectors.add(len(self.rows))
        self.rows.append(row)
        self._kinds.append(_KINDS.index(document.kind))
        return document


def _topic(statement: Statement) -> tuple[str, str, str]:
    return statement.about, statement.attribute, value_key(statement.value)
