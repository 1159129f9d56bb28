"""A turn as the rules see it: folded, with its entities, and cut into clauses on demand."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from afterlog.projections.extraction.labels import built_in
from afterlog.projections.extraction.languages import language_of
from afterlog.projections.extraction.model import Entity, Turn
from afterlog.projections.extraction.patterns import compiled, plain
from afterlog.projections.extraction.table_forms import Cue, Language, Mood

_SENTENCE_END = re.compile(
    r"[.!?;。\n…](?:(?<!\.)|(?![a-z0-9])(?<!\b[a-z]\.)(?<!\b(?:mr|ms|dr|st)\.)(?<!\bmrs\.)"
    r"|(?<=\.\.)|(?=i[ ']|my ))[.!?\s]*+"
)
_QUOTED = re.compile(
    r'"[^"]{8,2000}+"|「[^「」]{4,2000}+」|^>.*|```(?s:.*?)(?:```|\Z)', re.MULTILINE
)
_QUOTE_MARK = re.compile('["「>`]')
_LONGEST = 400
"""Of a clause. No pattern sees more at once, which keeps the whole reading linear."""
_MOST_OPENERS = 8
_MOST_SEAMS = 3
_MARKS = ' \t\r"*(-•'


@dataclass(slots=True)
class Clause:
    start: int
    """After its openers."""
    end: int
    language: Language
    mood: Mood
    cues: int
    """Those of its openers."""
    opening: int
    """Where its openers start."""
    continues: bool
    """Whether it follows another clause of the same sentence."""


def split_clauses(folded: str) -> list[Clause]:
    clauses: list[Clause] = []
    staged = False
    for start, end, asks in _sentences(folded):
        language = language_of(folded, start, end)
        sentence = _clauses(folded, start, end, language)
        if asks:
            _mark_question(folded, sentence)
        clauses += sentence
        if staged:
            _mark(sentence, Mood.STAGED)
        elif language.syntax.moods.search(folded, start, end):
            staged = _mark_moods(folded, sentence)
    _mark_jokes(clauses)
    if _QUOTE_MARK.search(folded):
        _mark_quoted(folded, clauses)
    return clauses


def cuts(folded: str, clause: Clause) -> Iterator[tuple[Clause, Clause]]:
    """The ways in which it may be a statement and another clause, typed with nothing between."""
    syntax = clause.language.syntax
    seams = compiled(syntax.seam).finditer(folded, clause.start + 1, clause.end)
    for seam in islice(seams, _MOST_SEAMS):
        head = replace(clause, end=seam.start(), mood=Mood.STATED)
        rest = _clause(folded, seam.end(), clause.end, clause.language, [head])
        if clause.mood is Mood.STATED or (
            rest.mood is Mood.ASKED
            and not compiled(syntax.question).match(folded, head.start, head.end)
        ):
            yield head, rest


def _sentences(folded: str) -> Iterator[tuple[int, int, bool]]:
    start = 0
    for stop in _SENTENCE_END.finditer(folded):
        if stop.start() > start:
            yield start, stop.start(), "?" in stop[0]
        start = stop.end()
    if start < len(folded):
        yield start, len(folded), False


def _clauses(folded: str, start: int, end: int, language: Language) -> list[Clause]:
    clauses: list[Clause] = []
    for gap in compiled(language.syntax.clause_break).finditer(folded, start, end):
        if gap.start() > start:
            clauses.append(_clause(folded, start, gap.start(), language, clauses))
        start = gap.end()
    if start < end:
        clauses.append(_clause(folded, start, end, language, clauses))
    return clauses


def _clause(
    folded: str, opening: int, end: int, language: Language, earlier: list[Clause]
) -> Clause:
    syntax = language.syntax
    end = min(end, opening + _LONGEST)
    # "Actually, …": a clause of nothing but openers hands them on.
    cues = earlier[-1].cues if earlier and earlier[-1].start == earlier[-1].end else Cue.NONE
    start = opening
    while start < end and folded[start] in _MARKS:
        start += 1
    for _ in range(_MOST_OPENERS):
        opener = syntax.openers.match(folded, start, end)
        if not opener:
            break
        start, cues = opener.end, cues | opener.meaning
    mood = Mood.ASKED if compiled(syntax.question).match(folded, start, end) else Mood.STATED
    return Clause(start, end, language, mood, cues, opening, bool(earlier))


def _mark(clauses: list[Clause], mood: Mood) -> None:
    for clause in clauses:
        clause.mood = mood


def _mark_question(folded: str, sentence: list[Clause]) -> None:
    """The question mark reaches back to the first clause that asks, or else only to the last."""
    if not sentence:
        return None
    last = sentence[-1]
    if compiled(last.language.syntax.tag).search(folded, max(0, last.end - 24), last.end):
        return _mark(sentence, Mood.ASKED)
    first = next((n for n, clause in enumerate(sentence) if clause.mood is Mood.ASKED), -1)
    return _mark(sentence[first:], Mood.ASKED)


def _mark_moods(folded: str, sentence: list[Clause]) -> bool:
    """Returns whether the rest of the turn is staged."""
    mood = None
    previous_end = 0
    for clause in sentence:
        syntax = clause.language.syntax
        if mood is Mood.JOKED or (
            mood in (Mood.SUPPOSED, Mood.REPORTED)
            and compiled(syntax.contrast).search(folded, previous_end, clause.start)
        ):
            mood = None
        marker = syntax.moods.search(folded, clause.opening, clause.end)
        if marker and marker.end > clause.start and mood is not Mood.STAGED:
            mood = marker.meaning
        if mood:
            clause.mood = mood
        previous_end = clause.end
    return mood is Mood.STAGED


def _mark_jokes(clauses: list[Clause]) -> None:
    for n in range(len(clauses) - 1, 0, -1):
        if clauses[n].mood is Mood.JOKED:
            return _mark(clauses[:n], Mood.JOKED)
    return None


def _mark_quoted(folded: str, clauses: list[Clause]) -> None:
    """A turn that is one quotation from end to end is the speaker's own."""
    quotes = _QUOTED.finditer(folded)
    quote = next(quotes, None)
    if quote and quote[0][0] == '"' and len(quote[0]) == len(folded.strip()):
        return
    for clause in clauses:
        while quote and quote.end() <= clause.start:
            quote = next(quotes, None)
        if quote and quote.start() < clause.start:
            clause.mood = Mood.REPORTED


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
