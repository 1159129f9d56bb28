"""The form of the tables for what people say about themselves and those close to them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from afterlog.projections.extraction.patterns import Table
from afterlog.projections.extraction.tables.syntax import Cue

Shape = Literal[
    "phrase", "choice", "items", "proper", "name", "evident_name", "exact", "term", "money",
    "birthday", "address",
]  # fmt: skip
"""How a value is cut out of the text and checked. See `statements.values`."""


class Frame(NamedTuple):
    """What a predicate says. Its value is in its pattern's group, or else follows the pattern."""

    attribute: str
    """Empty if the predicate says nothing worth keeping unless it is denied."""
    shape: Shape = "phrase"
    denied: str = ""
    """The attribute when the predicate is denied. Without one, a denial ends the value."""
    cues: int = Cue.NONE
    also_ends: tuple[str, ...] = ()
    """Other attributes that an ending may be about. Ending what is not held does no harm."""
    anyones: bool = False
    """With no subject, it is the speaker's only if nobody else has just been mentioned."""


def changed(attribute: str, shape: Shape) -> Frame:
    return Frame(attribute, shape, cues=Cue.CORRECTION)


class Shift(NamedTuple):
    places: tuple[str, ...]
    """Which of `home` and `employer` it can be about."""
    sure: bool = True
    """False if it may only be a visit, and so has to wait for confirmation."""
    plain: bool = False
    """Whether it is clear even if the place has not been spoken of."""


@dataclass(frozen=True, slots=True)
class People:
    speaker: str
    pronouns: Table[str]
    """By meaning: he, she or who."""
    roles: Table[str]
    """Relatives and pets, by canonical role."""
    unmarked: str
    """Matches at a role that is the speaker's even without `my`: "Mum", but not "kids"."""
    my: str
    """Comes before a role or an attribute that is the speaker's."""
    of: str
    """Comes between anyone else and a role or an attribute of theirs."""
    introduced: str
    """Comes before a role that is the speaker's, anywhere in a clause: "my", "I have a"."""
    called: str
    """Comes between a role and a name, and leaves no doubt that it is one."""
    beside: str
    """The same, where only its look makes it a name: "my sister, Mia"."""
    is_my: str
    """Comes between a name and a role."""
    parting: str
    """A clause in which the speaker and the one whose role it names have parted."""
    implied_speaker: bool
    """Whether a clause with no subject is commonly about the speaker."""


@dataclass(frozen=True, slots=True)
class Predicates:
    verbs: Table[Frame]
    after_be: Table[Frame]
    after_have: Table[Frame]
    owned: Table[Frame]
    """After a possessive: "(my) name is"."""
    alone: Table[Frame]
    """Clauses about the speaker that have another subject, or none: "call me"."""
    sequels: dict[str, Table[Frame]]
    """By attribute, what may follow its value: "(a nurse) at Mercy"."""
    diets: tuple[tuple[str, ...], ...]
    """Those that rule each other out, each in all its spellings."""
    meat: str
    asked_hint: str
    """Short literals, one of which is in every question below."""
    asked: Table[str]
    """What an agent may ask for, by attribute. An empty one only looks like such a question."""
    answers: dict[str, tuple[Shape, str]]
    """By attribute, a bare answer's shape, and a pattern that works as a frame's does."""
    answer_lead: str
    """May come before a bare answer: "it's"."""
    answer_end: str
    """Must follow it."""
    not_an_answer: str
    """Before an address, says that it is not the one asked for."""
    counting: str
    """In an agent's turn, asks for a number, which "make it 3" then answers."""
    turnabouts: Table[str]
    """Clauses that change the last taste without naming it, by the attribute that it now has."""
    shifts: Table[Shift]
    """Clauses whose group is a new home or employer. One with no group ends the old."""
    revision: str
    """Comes before a new value for what was said last: "make that". Where a named group takes
    part, it may be put as a question."""


@dataclass(frozen=True, slots=True)
class ValueWords:
    lead: str
    """Is dropped from the start of a value."""
    tail: str
    """Ends a value."""
    aside: str
    """Ends a value that would be too long otherwise."""
    vague: str
    """Matches from the start of a value that means nothing outside its conversation."""
    particular: str
    """Matches from the start of one thing at hand, which is no lasting taste: "the blue one"."""
    separator: str
    """Stands between the items of a list."""
    simple_item: str
    """An item that cannot share words with its neighbours, as "hybrid and electric cars" do."""
    item: str
    """The longest that an item may be."""
    longest_phrase: int
    roughly: str
    """May come before a sum."""
    counted: str
    """Follows a number that is not a sum."""
    name_word: str
    common: frozenset[str]
    """Words that are not names."""
    also_names: frozenset[str]
    """Those among them that may be, with a capital: "Will"."""
    evident_name: str
    """Looks like a name wherever it stands. Matched with its capitals, as is `proper`."""
    proper: str
    """The name of a place or an organisation."""
    address_hint: str
    """Is in every address, and is quick to look for."""
    address: str
    """Its group is the address."""
