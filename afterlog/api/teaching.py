"""Teaching a tenant's reader by example, from its customers' own messages."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from afterlog.api.arguments import argument
from afterlog.api.base import Access, Actor, Addressed, Call, Result, Retriable
from afterlog.api.ids import Id, Text
from afterlog.api.methods import Calls, Face, method

TaughtKind = Literal["identifier", "profile", "preference", "constraint", "state", "relation"]

LONGEST_WORDS = 300
MOST_EXAMPLES = 1000


class Quotation(Result):
    message: str
    """The message's id."""
    start: int
    """Where the words stand in the message's text, in characters."""
    words: str
    before: str
    after: str
    """The rest of their sentence."""


class Example(Result):
    id: str
    subject: str
    attribute: str
    wrong: bool
    """It is a counter-example: the words state no such fact."""
    quotation: Quotation
    status: Literal["new", "applied", "removed"]
    """One that is `new` comes into force at the next `apply`, and one that is `removed` leaves."""
    at: datetime
    by: Actor


class Teaching(Result):
    examples: list[Example]
    """The newest first."""
    withheld: int
    """How many more there are, which hold data that this key may not see."""
    draft: str | None
    """Stands for the examples as they are now, if they are not the ones in force."""
    version: int
    """Of the examples in force. It is 0 while nothing is taught."""
    roll_back_to: int | None
    changed_at: datetime | None
    changed_by: Actor | None
    """Of the latest `apply` or `roll_back`."""
    progress: float
    """The share of the tenant's customers whose past has been read under this version."""
    attributes: list[str]
    """Those that are known: built in, in the rules, or taught."""


class TaughtChange(Result):
    change: Literal["added", "changed", "removed"]
    subject: str
    about: str
    attribute: str
    before: str | None
    after: str | None
    """The value."""
    status_before: str | None
    status_after: str | None
    quotation: Quotation | None
    """None for a fact that was not read from a message, and that another replaces."""


class TeachingPreview(Result):
    changes: list[TaughtChange]
    withheld: int
    """How many more there are, which hold data that this key may not see."""
    draft: str | None
    progress: float
    """The share of the tenant's customers that this page and those before it have read."""
    cursor: str | None
    """Where the next page starts. There is more to ask for as long as there is a cursor."""
    warnings: list[str] = Field(default_factory=list)


class AddExample(Addressed, Retriable, Call[Example]):
    """Says which fact some words of a message state, or that they state no such fact.

    Nothing is read otherwise until `teaching.apply`.
    """

    name = "teaching.add"
    access = Access.ADMINISTER

    message: Id = argument(kw_only=False)
    """The message's id."""
    words: Text = argument(kw_only=False, max_length=LONGEST_WORDS)
    """The value, as the message spells it."""
    attribute: Id = argument(kw_only=False)
    """A known attribute, or a new one."""
    wrong: bool = False
    """Makes it a counter-example."""
    start: int = argument(default=0, ge=0)
    """If the message has the words more than once, those nearest to this character are meant."""
    kind: TaughtKind | None = None
    """Of a new attribute. By default `profile`."""
    many: bool | None = None
    """Whether a new attribute holds several values at once. By default a new one replaces."""


class RemoveExample(Addressed, Retriable, Call[Teaching]):
    """Takes an example out of the draft. If it is in force, it stays so until `teaching.apply`."""

    name = "teaching.remove"
    access = Access.ADMINISTER

    id: Id = argument(kw_only=False)
    """The example's id."""


class ShowTeaching(Call[Teaching]):
    """The tenant's examples, the version in force, and how far the past has been read under it."""

    name = "teaching.show"
    access = Access.AUDIT


class PreviewTeaching(Call[TeachingPreview]):
    """What `teaching.apply` would change. A page reads a few hundred messages, and logs nothing."""

    name = "teaching.preview"
    access = Access.AUDIT

    cursor: Id | None = None


class ApplyTeaching(Retriable, Call[Teaching]):
    """Puts the examples in force, as a new version. Past messages are then read again."""

    name = "teaching.apply"
    access = Access.ADMINISTER

    draft: Id | None = None
    """Apply only if the examples are still those of this draft, as a preview named it."""


class RollBackTeaching(Retriable, Call[Teaching]):
    """Puts the version before this one in force. Its examples stay, as a draft."""

    name = "teaching.roll_back"
    access = Access.ADMINISTER

    to: int | None = argument(default=None, ge=0)
    """Roll back only if it leads to this version. Then a repeat changes nothing."""


class TeachingCalls(Calls[Face]):
    """Examples from conversations, and previewing, applying and rolling back what they teach."""

    add = method(AddExample)
    remove = method(RemoveExample)
    show = method(ShowTeaching)
    preview = method(PreviewTeaching)
    apply = method(ApplyTeaching)
    roll_back = method(RollBackTeaching)
