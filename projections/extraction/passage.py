"""A turn as the rules see it: folded, with its entities, and cut into clauses on demand."""

from bisect import bisect_left
from collections.abc import Container
from datetime import datetime

from afterlog.projections.extraction.clauses import Clause, split_clauses
from afterlog.projections.extraction.folding import plain
from afterlog.projections.extraction.model import Entity


class Passage:
    __slots__ = ("_cased", "_clauses", "at", "entities", "folded", "text")

    def __init__(self, text: str, folded: str, at: datetime, entities: tuple[Entity, ...]) -> None:
        self.text = text
        self.folded = folded
        self.at = at
        self.entities = entities
        """In the order of the text."""
        self._cased: str | None = None
        self._clauses: list[Clause] | None = None

    @property
    def cased(self) -> str:
        """Folded, but for its capitals."""
        if self._cased is None:
            self._cased = plain(self.text)
        return self._cased

    @property
    def clauses(self) -> list[Clause]:
        if self._clauses is None:
            self._clauses = split_clauses(self.folded)
        return self._clauses

    def entities_in(self, types: Container[str], start: int, end: int) -> list[Entity]:
        """Those that start in the stretch."""
        if not self.entities:
            return []
        first = bisect_left(self.entities, start, key=_start)
        last = bisect_left(self.entities, end, key=_start)
        return [entity for entity in self.entities[first:last] if entity.type in types]


def _start(entity: Entity) -> int:
    return entity.start
