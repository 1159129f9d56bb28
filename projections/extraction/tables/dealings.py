"""The form of the tables for orders and goods, and for what is asked and promised about them."""

from dataclasses import dataclass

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
