"""A turn as the rules see it: folded, with its entities, and cut into clauses on demand."""

from bisect import bisect_left
from collections.abc import Container

from afterlog.projections.extraction.clauses import Clause, split_clauses
from afterlog.projections.extraction.folding import plain
from afterlog.projections.extraction.labels import built_in
from afterlog.projections.extraction.model import Entity, Turn
from afterlog.projections.extraction.tables.syntax import Mood


class Passage:
    __slots__ = (
        "_cased",
        "_clauses",
        "at",
        "entities",
        "folded",
        "is_marked",
        "language",
        "marks",
        "text",
    )

    def __init__(
        self, turn: Turn, folded: str, entities: tuple[Entity, ...], language: str
    ) -> None:
        self.text = turn.text
        self.folded = folded
        self.at = turn.at
        self.is_marked = turn.marks is not None
        self.marks = built_in(turn.marks)
        self.language = language
        """As the learned reader has it, of this turn or an earlier one. Empty if not known."""
        self.entities = entities
        """In the order of the text."""
        self._cased: str | None = None
        self._clauses: list[Clause] | None = None

    @property
    def is_foreign(self) -> bool:
        """Whether it is in a language that the rules have no grammar for."""
        return self.language not in ("", "en", "zh")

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

    def mood_at(self, place: int) -> Mood:
        """How the rules take the clause there. They have no view on a foreign one."""
        clauses = () if self.is_foreign else self.clauses
        return next((each.mood for each in clauses if place < each.end), Mood.STATED)

    def entities_in(self, types: Container[str], start: int, end: int) -> list[Entity]:
        """Those that start in the stretch."""
        if not self.entities:
            return []
        first = bisect_left(self.entities, start, key=_start)
        last = bisect_left(self.entities, end, key=_start)
        return [entity for entity in self.entities[first:last] if entity.type in types]


def _start(entity: Entity) -> int:
    return entity.start
