"""The form of a language's tables. The rules hold no words of their own.

Entries are regular expressions over folded text (see `folding`), so they are in lower case, and
full-width marks are ASCII ones.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal, NamedTuple

from afterlog.projections.extraction.patterns import Table


@dataclass(frozen=True, slots=True)
class ThingWords:
    hint: str
    """Short literals, one of which is in every statement of a status."""
    nouns: Table[str]
    """Things that have a status, by canonical name."""
    before: str
    """All that may stand in a clause before a thing that is its subject."""
    pronoun: str
    """Opens a clause that goes on about the same thing. It may match nothing."""
    rival: str
    """Something else that a pronoun may mean, and that arrives or is late as an order does."""
    link: str
    """May stand between a thing and its status."""
    statuses: Table[str]
    """What follows the thing. An empty status only looks like one."""
    receipts: Table[str]
    """What comes before it, from the start of the clause: "I never got"."""
    received: str
    """Follows that in place of the thing last spoken of: "it"."""
    part: str
    """Follows a thing's noun where something else is meant: "(order) confirmation"."""
    warranty_hint: str
    warranties: tuple[str, ...]
    """Each has the groups `thing` and `period`."""
    next_warranty: str
    """The same for a second thing, where the word itself is left out."""


@dataclass(frozen=True, slots=True)
class DealingWords:
    hint: str
    """Short literals, one of which is in every action."""
    pronoun_hint: str
    """The same for a move that names no action, which counts only while one is open."""
    actions: Table[str]
    """By canonical action, its verbs and nouns. The empty action is "do that"."""
    before_action: str
    """May stand between a lead and its action: "process a full"."""
    also: str
    """Joins a second action to the same lead."""
    user_leads: Table[str]
    """From the start of a clause up to an action, by the state it puts a request in.

    `authorised` stands for the customer's explicit consent, `asked` for "can you", and `urged`
    for "can you please". `withdrawn` takes a consent back.
    """
    agent_leads: Table[str]
    """The same for the agent, with `promised`, and `offered` for a question that asks consent."""
    nouns: Table[str]
    """The actions as subjects."""
    outcomes: Table[str]
    """What follows an action that is the clause's subject: "(your refund) has been issued"."""
    subject: str
    """All that may stand before such an action."""
    after_subject: str
    """May stand between it and its outcome: "of $40"."""
    pronoun: str
    """Stands for the action last spoken of."""
    not_an_action: str
    """Follows an action's word where it is only a topic: "refund policy"."""
    general: str
    """Follows an action that is refused as a rule, and not in this case."""
    reference: str
    """Follows an action; its group is the action's own id."""
    choice: str
    """Makes an offer one of several."""
    consent: str
    """A reply that opens with a plain yes."""
    reservation: str
    """Anywhere in such a reply, makes it less than a yes."""
    condition: str
    """After any consent, makes it depend on something: "once it ships"."""
    second_thoughts: str
    """A clause that takes a yes back without saying to what: "I changed my mind"."""
    dissent: str
    """The same, if the agent has asked nothing since: "actually no"."""
    not_due: str
    """Ends the text before a time that is not when something is due: "the order from"."""
    arrival: str
    """Makes a time in a later clause the promise's own: "you'll have it"."""


@dataclass(frozen=True, slots=True)
class Grammar:
    """The wording around a value."""

    request: str
    """Makes a sentence ask for something, with or without a question mark."""
    copula: str
    """Stands between a thing's name and its value."""
    filler: str
    """May stand there too, and says nothing."""
    conjunction: str
    negation: str
    """Denies the value that comes right after it."""
    supposition: str
    """Makes the rest of its clause an example or a guess."""
    unit: str
    """Makes the number before it a quantity."""
    third_party: str
    """Someone other than the speaker."""


@dataclass(frozen=True, slots=True)
class IdentifierWords:
    """How identifiers are spoken of."""

    names: Mapping[str, str]
    """By type, what can only be its name: "order number".

    The type `other` is never reported. It is here so that its values are not taken for anything
    else.
    """
    hint: str
    """Short literals, one of which is in every name. A turn with none asks for no identifier."""
    mentions: Mapping[str, str]
    """By type, what names it only right beside a likely value: "order"."""
    numbered: str
    """Introduces a value that belongs to something mentioned earlier: "…, number 12"."""
    offer: str
    """Says that the speaker has the thing named next, and may be about to send it."""
    named_after: str
    """Stands between a value and a name that follows it."""
    own: str
    """Says that the contact details that follow are the speaker's."""
    heading: str
    """May open a clause before a name without saying whose it is."""
    outdated_before: str
    outdated_after: str
    phone_region: str
    phone_shape: str
    """How that region's numbers are written without a country code."""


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


@dataclass(frozen=True, slots=True)
class Language:
    grammar: Grammar
    identifiers: IdentifierWords
    syntax: Syntax
    people: People
    predicates: Predicates
    values: ValueWords
    things: ThingWords
    dealings: DealingWords
    intents: Table[str]
    """The more telling an intent, the earlier its row."""
