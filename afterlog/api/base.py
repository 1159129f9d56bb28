"""What all calls have in common."""

from collections.abc import Iterable, Iterator
from enum import Enum
from typing import Annotated, Any, ClassVar, Generic, Literal, Protocol, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from afterlog.api.arguments import Arguments, Many, argument, describe_fields
from afterlog.api.ids import ExactText, Id, check_id, new_id, well_formed
from afterlog.api.times import When
from afterlog.api.validation import invalid_input

SUBJECT_KINDS = ("user", "device", "agent", "shared")
MAX_INCLUDES = 16
ASK_TENANT = "tenant:read"
"""Lets an agent key ask questions across its tenant."""
SENSITIVE = "sensitive:"
"""With the name of a class of sensitive data, or `*` for all, lets a key see that class."""

R = TypeVar("R", bound=BaseModel)
T = TypeVar("T")


def _check_subject(subject: str) -> str:
    kind, _, name = subject.partition(":")
    if kind not in SUBJECT_KINDS or not name:
        raise ValueError(f"must be one of {', '.join(k + ':<id>' for k in SUBJECT_KINDS)}")
    check_id(name)
    return subject


def _check_grant(grant: str) -> str:
    """A misspelt grant would allow nothing, and say nothing of it."""
    name = grant.removeprefix(SENSITIVE)
    if grant != ASK_TENANT and (name == grant or name.split() != [name] or "," in name):
        raise ValueError(f"must be {ASK_TENANT}, {SENSITIVE}<class> or {SENSITIVE}*")
    return grant


Grant = Annotated[Id, AfterValidator(_check_grant)]
"""What a key may do or see beyond its role."""
Recency = Literal["ties", "decay", "steps"]
"""The presets for how much age counts. `services/ranking/scoring.py` has the formulas."""
Subject = Annotated[ExactText, AfterValidator(_check_subject)]
ONE_OR_MANY = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)


class Access(Enum):
    """What a caller must be allowed, to make a call."""

    READ = "read"
    WRITE = "write"
    AUDIT = "audit"
    ADMINISTER = "administer"
    """One tenant."""
    OPERATE = "operate"
    """The whole store."""


class Actor(BaseModel):
    """Who made a write or a read."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    agent: Id | None = None
    version: Id | None = None
    human: bool = False
    trace: Id | None = None
    key: Id | None = None
    """The API key's id. The service fills it in."""
    person: Id | None = Field(default=None, exclude_if=lambda person: person is None)
    """Who signed in through the company's provider. The service fills it in."""


class Result(BaseModel):
    # A process uses few of these models, and building them all would double its start-up time.
    model_config = ConfigDict(
        defer_build=True,
        frozen=True,
        json_schema_extra=describe_fields,
        json_schema_serialization_defaults_required=True,
    )


class Call(Arguments, Generic[R]):
    """A request, and through `R` its result. Its docstring and its fields' are its docs."""

    # A NaN must reach a server as itself, to be refused there, and not turn into null.
    model_config = ConfigDict(
        defer_build=True,
        frozen=True,
        extra="forbid",
        json_schema_extra=describe_fields,
        ser_json_inf_nan="constants",
    )

    name: ClassVar[str]
    """Its name in Python, with a dot for a group, as in `audit.verify`. Its route follows."""
    access: ClassVar[Access]
    grant: ClassVar[str | None] = None
    """A key that holds this may make the call, whatever its role."""
    result: ClassVar[type[BaseModel]]

    actor: Actor = argument(default=Actor(), init=False)
    """Who makes the call. In Python, `using` sets it."""

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        for result in cls.__pydantic_generic_metadata__["args"]:
            if not isinstance(result, TypeVar):
                cls.result = result

    @field_validator(
        "value", "values", "entities", "metadata", "where", mode="before", check_fields=False
    )
    @classmethod
    def _well_formed(cls, given: Any) -> Any:
        """These are the names of the fields that take any JSON."""
        return well_formed(given)

    @classmethod
    def of(cls, **arguments: Any) -> Self:
        """Builds the call, or raises InvalidInputError naming each bad argument."""
        try:
            return cls.model_validate(arguments)
        except ValidationError as error:
            raise invalid_input(error, cls) from None

    def named_subjects(self) -> set[str]:
        """Whose memory it touches, for `authorize`.

        Fields with the usual names are found: `user`, `visitor`, `subject`, `subjects`, `include`
        and import `lines`. A call that names subjects in another way must extend this.
        """
        return set(_subjects_in(self))

    def named_receipts(self) -> set[str]:
        """The receipts that it names, each of which belongs to a subject."""
        receipt = getattr(self, "receipt", None)
        return {receipt} if receipt else set()


def _subjects_in(fields: Iterable[tuple[str, object]]) -> Iterator[str]:
    for name, value in fields:
        match name, value:
            case "user" | "visitor", str(user):
                yield f"user:{user}"
            case "subject", str(subject):
                yield subject
            case "include" | "subjects", [*subjects]:
                yield from map(str, subjects)
            case "lines", [*lines]:
                for line in lines:
                    if isinstance(line, dict):
                        yield from _subjects_in((k, line.get(k)) for k in ("user", "subject"))


class Retriable(Arguments):
    """A write that can tell a retry from a second write."""

    write_id: Id = argument(default_factory=new_id, init=False)
    """Any unique string. Send the same one with a retry."""


class Addressed(Arguments):
    """Names one subject."""

    user: Id | None = None
    subject: Subject | None = None

    @model_validator(mode="after")
    def _names_one_subject(self) -> Self:
        if (self.user is None) == (self.subject is None):
            raise ValueError("give either user or subject, to say whose memory it is")
        return self

    @property
    def whose(self) -> str:
        return self.subject or f"user:{self.user}"


class Backend(Protocol):
    """Where calls go: a store in this process, or a server."""

    async def call(self, call: Call[R], tenant: str | None = None) -> R:
        """`tenant` is by default the one in the settings, or that of the API key."""

    async def close(self) -> None: ...


class Read(Addressed, Call[R], Generic[R]):
    access = Access.READ
    needs_facts: ClassVar[bool] = True
    """Whether turns that have no reading yet are read before it is answered."""

    now: When = argument(default=None)
    """Anchors "last week" and ageing. By default `known_at`, or else the clock."""
    known_at: When = argument(default=None)
    """Answer from what had been recorded by then. A live write's own time takes that write in."""
    record: bool = True
    """Whether to leave a receipt. A tenant may require one of agent keys and bound keys."""


class Including(Arguments):
    """A read that may see other subjects too. It also sees the tenant's default includes."""

    include: Many[Subject] = argument(default=[], max_length=MAX_INCLUDES)
    """Other subjects to read too, such as `shared:policies`, `agent:billing` or `device:7`."""


class Served(Result):
    receipt: str | None = None
    """Give it to `replay` to see exactly this again."""
    generation: int
    head: str
    """The subject's hash chain as this read saw it, as `seq:hash`."""
    stale: bool = False
    """The projections were behind the log, so the latest writes may be missing."""
    warnings: list[str] = Field(default_factory=list)
    withheld: list[str] = Field(default_factory=list)
    """The sensitive classes that this memory holds and the key may not see."""


class Listing(Served, Generic[T]):
    items: list[T]
    cursor: str | None = None
    """Where the next page starts, if there is one."""
