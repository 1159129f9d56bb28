"""What all calls have in common."""

from enum import Enum
from typing import Annotated, Any, ClassVar, Generic, Protocol, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, model_validator

from afterlog.services.problems import invalid_input
from afterlog.streams.events import Actor
from afterlog.streams.ids import Id, Text, check_id

SUBJECT_KINDS = ("user", "device", "agent", "shared")

R = TypeVar("R", bound=BaseModel)
T = TypeVar("T")


def _check_subject(subject: str) -> str:
    kind, _, name = subject.partition(":")
    if kind not in SUBJECT_KINDS or not name:
        raise ValueError(f"must be one of {', '.join(k + ':<id>' for k in SUBJECT_KINDS)}")
    check_id(name)
    return subject


Subject = Annotated[Text, AfterValidator(_check_subject)]


class Access(Enum):
    """What a caller must be allowed, to make a call."""

    READ = "read"
    WRITE = "write"
    AUDIT = "audit"
    ADMINISTER = "administer"
    """One tenant."""
    OPERATE = "operate"
    """The whole store."""


class Result(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class Call(BaseModel, Generic[R]):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    name: ClassVar[str]
    """Its name in Python, with a dot for a group, as in `admin.rebuild`."""
    access: ClassVar[Access]
    result: ClassVar[type[BaseModel]]

    actor: Actor = Actor()

    @classmethod
    def of(cls, **arguments: Any) -> Self:
        """Builds the call, or raises InvalidInputError naming each bad argument."""
        try:
            return cls.model_validate(arguments)
        except ValidationError as error:
            raise invalid_input(error) from None


class Addressed(BaseModel):
    """Names one subject."""

    user: Id | None = None
    """Short for the subject `user:<id>`."""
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

    async def call(self, call: Call[R]) -> R: ...

    async def close(self) -> None: ...
