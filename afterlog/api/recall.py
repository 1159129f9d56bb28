"""Searching and its filters, building a context, and replaying what was served."""

import operator
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, JsonValue, model_validator

from afterlog.api.arguments import Takes, argument
from afterlog.api.base import (
    ONE_OR_MANY,
    Access,
    Actor,
    Call,
    Including,
    Listing,
    Read,
    Recency,
    Result,
    Served,
    Subject,
)
from afterlog.api.facts import Fact
from afterlog.api.ids import Id, Text
from afterlog.api.times import When
from afterlog.api.validation import MAX_VALUE_BYTES, check_json, check_query

DEFAULT_BUDGET = 2000

Condition = Callable[[Any], bool]

_ABSENT = object()


def compile_filter(spec: Any) -> Condition:
    """Conditions on a message's metadata, as in `{"channel": "email", "priority": {"gte": 2}}`.

    Raises ValueError for what it does not understand, so a slip never widens a search.
    """
    if not isinstance(spec, dict):
        raise ValueError("must be an object of conditions")
    conditions = [_condition(key, value) for key, value in spec.items()]
    return lambda metadata: all(condition(metadata) for condition in conditions)


def _condition(key: str, spec: Any) -> Condition:
    if key == "$not":
        negated = compile_filter(spec)
        return lambda metadata: not negated(metadata)
    if key in ("$and", "$or"):
        if not isinstance(spec, list) or not spec:
            raise ValueError(f"{key} takes a list of conditions")
        parts, combine = [compile_filter(part) for part in spec], all if key == "$and" else any
        return lambda metadata: combine(part(metadata) for part in parts)
    if key.startswith("$"):
        raise ValueError(f"has the unknown operator {key!r}; conditions join with $and, $or, $not")
    given = spec if isinstance(spec, dict) else {"eq": spec}
    if not given:
        raise ValueError(f"has no operator for {key!r}")
    tests = [(_operator(name, operand), operand) for name, operand in given.items()]
    return lambda metadata: all(test(_look_up(metadata, key), operand) for test, operand in tests)


def _operator(name: str, operand: Any) -> Callable[[Any, Any], bool]:
    if name.removeprefix("$") not in _OPERATORS:
        raise ValueError(f"has the unknown operator {name!r}; use one of {', '.join(_OPERATORS)}")
    test, types, expected = _OPERATORS[name.removeprefix("$")]
    if types and type(operand) not in types:
        raise ValueError(f"needs {expected} for {name}")
    return test


def _look_up(metadata: Any, path: str) -> Any:
    if not isinstance(metadata, dict):
        return _ABSENT
    if path in metadata or "." not in path:
        return metadata.get(path, _ABSENT)
    key, _, rest = path.partition(".")
    return _look_up(metadata.get(key), rest)


def _equal(value: Any, operand: Any) -> bool:
    return bool(value == operand) and isinstance(value, bool) == isinstance(operand, bool)


def _among(value: Any, operands: Any) -> bool:
    return any(_equal(value, operand) for operand in operands)


def _contains(value: Any, operand: Any) -> bool:
    if isinstance(value, str):
        return isinstance(operand, str) and operand in value
    return isinstance(value, list) and _among(operand, value)


def _ordered(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    def test(value: Any, operand: Any) -> bool:
        alike = (str,) if isinstance(operand, str) else (int, float)
        return type(value) in alike and compare(value, operand)

    return test


_ORDERED = (int, float, str), "a number or a string"
_OPERATORS: dict[str, tuple[Callable[[Any, Any], bool], tuple[type, ...], str]] = {
    "eq": (_equal, (), ""),
    "ne": (lambda value, operand: not _equal(value, operand), (), ""),
    "gt": (_ordered(operator.gt), *_ORDERED),
    "gte": (_ordered(operator.ge), *_ORDERED),
    "lt": (_ordered(operator.lt), *_ORDERED),
    "lte": (_ordered(operator.le), *_ORDERED),
    "in": (_among, (list,), "a list"),
    "nin": (lambda value, operands: not _among(value, operands), (list,), "a list"),
    "contains": (_contains, (), ""),
    "exists": (lambda value, wanted: (value is not _ABSENT) == wanted, (bool,), "true or false"),
}


def _check(spec: dict[str, JsonValue]) -> dict[str, JsonValue]:
    check_json(spec, "the filter", MAX_VALUE_BYTES)
    compile_filter(spec)
    return spec


MetadataFilter = Annotated[dict[str, JsonValue], AfterValidator(_check)]


Kind = Literal["message", "event", "fact", "summary", "lesson", "policy"]
Role = Literal["user", "assistant", "system", "developer", "tool", "function", "application"]
Query = Annotated[Text, AfterValidator(check_query)]
Kinds = Annotated[list[Kind], Field(min_length=1), ONE_OR_MANY]
Roles = Annotated[list[Role], Field(min_length=1), ONE_OR_MANY]
Sessions = Annotated[list[Id], Field(min_length=1, max_length=200), ONE_OR_MANY]
Required = Annotated[list[Id], Field(max_length=200), ONE_OR_MANY]


class Hit(Result):
    id: str
    kind: Kind
    text: str
    at: datetime
    subject: str
    session: str | None
    role: str | None
    score: float
    relevance: float
    """From 0 to 1, and comparable between queries: whether it is about the query at all."""
    explanation: dict[str, float]
    """The parts that add up to the score."""
    predates: list[str] = Field(default_factory=list)
    """Of an agent's answer, the policies that bear on it and have changed since it was given."""
    outdated: list[str] = Field(default_factory=list)
    """What it says that no longer holds, as in "address since superseded"."""

    @property
    def marked_text(self) -> str:
        """For a prompt: its text, with a mark if it is outdated."""
        return f"{self.text} [outdated: {', '.join(self.outdated)}]" if self.outdated else self.text


class Search(Including, Read[Listing[Hit]]):
    """The messages and current facts that best match a query, best first.

    `kinds`, `role`, `session`, `since`, `until` and `metadata` are filters. `include` names other
    subjects to search too.
    """

    name = "search"

    query: Query = argument(kw_only=False)
    """Words, a question or an identifier."""
    limit: int = argument(default=10, ge=1, le=10_000)
    kinds: Takes[Sequence[Kind] | None, Kinds | None] = argument(default=None)
    """Only these kinds."""
    role: Takes[Role | Sequence[Role] | None, Roles | None] = argument(default=None)
    """Only what was said in these roles."""
    session: Takes[str | Sequence[str] | None, Sessions | None] = argument(default=None)
    """Only what comes from these sessions."""
    since: When = argument(default=None)
    until: When = argument(default=None)
    """Only what happened before this."""
    metadata: Takes[Mapping[str, JsonValue] | None, MetadataFilter | None] = argument(default=None)
    """Conditions on a message's metadata, as in {"priority": {"gte": 2}}."""
    current_session: Id | None = None
    """The session that asks. It anchors "last time" and "it", and filters nothing."""
    recency: Recency | None = None
    """How much age counts."""
    min_relevance: float = argument(default=0, ge=0, le=1)
    """Leaves out weaker hits. From 0 to 1."""

    @model_validator(mode="after")
    def _spans_some_time(self) -> Self:
        if self.since and self.until and self.until <= self.since:
            raise ValueError("until must be later than since")
        return self


class Item(Result):
    """One thing that was served, in the words that it was served in."""

    id: str
    kind: str
    section: str | None
    text: str
    score: float | None
    subject: str | None = None
    sources: list[str] = Field(default_factory=list)
    """The ids of the messages and other events that it was made from."""
    redacted: bool = False


class OmittedItem(BaseModel):
    """Something that was considered, and left out."""

    id: str
    kind: str
    reason: str
    tokens: int | None = None
    score: float | None = None


class Omission(OmittedItem, Result):
    """Something that was considered, and why it was left out."""


class Trace(Result):
    """How a context came about. What was left out, and why, is in its `omitted`."""

    budget: int
    tokenizer: str
    used: dict[str, str]
    """Why each item is there, by its id. The items have the scores."""
    tokens: dict[str, int]
    """By section."""
    milliseconds: dict[str, float]
    """By step."""


class Context(Served):
    text: str
    messages: list[dict[str, Any]]
    """The same for a chat API: memory in a system message, and then the recent turns."""
    tokens: int
    """Of `text`. Neither it nor `messages` exceeds the budget."""
    items: list[Item]
    omitted: list[Omission]
    confidence: float | None
    """From 0 to 1, that something is remembered about the query, if there was one."""
    trace: Trace

    def __str__(self) -> str:
        return self.text


class BuildContext(Including, Read[Context]):
    """What an agent should be told now: facts, recalled turns and the session's recent ones.

    It never exceeds `budget`: 2,000 tokens by default, or a `share` of a model's `window`.
    `required` names what must be in it.
    """

    name = "context"

    query: Query | None = argument(default=None, kw_only=False)
    """What the customer has just said."""
    session: Id | None = None
    """The current conversation."""
    budget: int | None = argument(default=None, ge=1)
    """The most tokens that it may hold. By default 2,000, or the `share` of the `window`."""
    window: int | None = argument(default=None, ge=2)
    """The size of the model's context window, to give the budget as a share of it."""
    share: float = argument(default=0.5, gt=0, le=1)
    """How much of `window` to use, from 0 to 1."""
    tokenizer: Id | None = None
    """What the budget counts: `o200k_base`, `cl100k_base` or `characters`."""
    required: Takes[Sequence[str], Required] = argument(default=[])
    """What must be in it: ids, facts' attributes, kinds or values, state variables, or "task"."""
    recent: bool = True
    """Whether it holds the session's own turns, which the caller's prompt may have already."""
    recency: Recency | None = None
    """How much age counts."""
    min_confidence: float | None = argument(default=None, ge=0, le=1)
    """How relevant a match must be, from 0 to 1."""

    @model_validator(mode="after")
    def _has_one_budget(self) -> Self:
        if self.budget and self.window:
            raise ValueError("give either budget or window, not both")
        if self.share != type(self).model_fields["share"].default and not self.window:
            raise ValueError("share needs window, the size of the model's context window")
        return self

    @property
    def limit(self) -> int:
        if self.window:
            return max(1, int(self.window * self.share))
        return self.budget or DEFAULT_BUDGET


class Replayed(Result):
    receipt: str
    call: str
    subject: str
    session: str | None
    query: str | None
    served_to: Actor
    served_at: datetime
    now: datetime
    known_at: datetime | None
    generation: int
    head: str
    stale: bool
    text: str
    messages: list[dict[str, Any]]
    """For a context."""
    items: list[Item]
    omitted: list[Omission]
    """For a context, the first 100 things that were considered and left out."""
    tokens: dict[str, int]
    """For a context, by section."""
    arguments: dict[str, Any]
    """Those that were not left at their defaults, such as `budget`. Empty once erased."""
    withheld: list[str]
    """The sensitive classes that were withheld from the read, or are from this replay."""
    exact: bool
    """Whether the text is proven to be what was served.

    It is, unless a part has been erased, or is withheld from the key that replays it.
    """

    def __str__(self) -> str:
        return self.text


class Replay(Call[Replayed]):
    """Exactly what a read handed to an agent, apart from what has been erased since.

    Give its receipt, or as `message` the id of a reply that names one, with its user.
    """

    name = "replay"
    access = Access.READ

    receipt: Id | None = argument(default=None, kw_only=False)
    """As an earlier read gave it."""
    message: Id | None = None
    """Instead of a receipt: the id of a reply, with the user or subject that it was to."""
    user: Id | None = None
    subject: Subject | None = None

    @model_validator(mode="after")
    def _names_one_read(self) -> Self:
        if (self.receipt is None) == (self.message is None):
            raise ValueError("give either a receipt, or a reply's id as message, with its user")
        if self.message and not (self.user or self.subject):
            raise ValueError("message needs the user or subject whose message it is")
        return self


class Overview(Served):
    messages: int
    sessions: int
    first_at: datetime | None
    last_at: datetime | None
    """When the first and the last message were said."""
    facts: list[Fact]
    """Those that wait to be confirmed, and then the active ones, the most important first."""
    fact_count: int
    """How many there are, beyond `limit` too."""
    moments: list[datetime]
    """When messages or facts were recorded, oldest first, to give as `known_at`. At most 500."""
    opted_out: bool


class GetOverview(Read[Overview]):
    """How much is held on a subject, its chief facts, and when they were learnt."""

    name = "overview"

    limit: int = argument(default=50, ge=0, le=10_000)
    """How many facts to give."""
