"""The form of the tables that cut a sentence into clauses and say how each is meant."""

from dataclasses import dataclass
from enum import Enum, auto

from afterlog.projections.extraction.patterns import Table


class Mood(Enum):
    STATED = auto()
    ASKED = auto()
    SUPPOSED = auto()
    """A condition or a wish. It lasts to the end of the sentence."""
    REPORTED = auto()
    """Someone else's words. It lasts to the end of the sentence."""
    STAGED = auto()
    """A role to play or a text to work on. It lasts to the end of the turn."""
    JOKED = auto()
    """Takes back all that came before it in the turn."""


class Cue:
    """What the small words of a clause do to its claim. They are bits, to be joined with `|`."""

    NONE = 0
    NOT = 1
    ENDED = 2
    CORRECTION = 4
    HEDGED = 8
    UNREAL = 16
    """Past, planned or wished for: not so now."""
    BE = 32
    HAVE = 64


@dataclass(frozen=True, slots=True)
class Syntax:
    script: str
    """Matches from the start of a sentence that is in this language."""
    clause_break: str
    seam: str
    """Where a clause may start with no mark. It does if what comes before is a whole statement."""
    run_on: str
    """May stand between two statements that no clause break parts."""
    embedding: str
    """In a clause, may be what the next one continues: "(I try) to rest and avoid stress"."""
    contrast: str
    """A clause break that ends a supposition or a report."""
    question: str
    """Matches from the start of a clause that asks, with or without a question mark."""
    tag: str
    """Ends a sentence and makes all of it a question: "…, right?"."""
    moods: Table[Mood]
    openers: Table[int]
    """What may come before the subject, with its cues."""
    modifiers: Table[int]
    """What may come between the subject and the predicate, with its cues."""
    changed: str
    """After the predicate, says that things were different before: "any more"."""
    denial: str
    """Ends the text before something that is not wanted: "I don't need a"."""
