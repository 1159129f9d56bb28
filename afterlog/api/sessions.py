"""Working memory: state, tasks, checkpoints, and the sessions that hold them."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, model_validator

from afterlog.api.arguments import Takes, argument
from afterlog.api.base import (
    Access,
    Actor,
    Addressed,
    Call,
    Listing,
    Read,
    Result,
    Retriable,
    Served,
)
from afterlog.api.ids import RESERVED_PREFIX, Id, Text, derived_id
from afterlog.api.messages import Message
from afterlog.api.methods import Calls, Face, method
from afterlog.api.recall import Query
from afterlog.api.times import When

SessionStatus = Literal["active", "idle", "ended"]
TaskStatus = Literal["open", "done", "abandoned"]
StepText = Annotated[Text, Field(min_length=1, max_length=4000)]
Steps = Takes[Sequence[str], Annotated[list[StepText], Field(max_length=100)]]


class Entity(Result):
    type: str
    value: str
    confidence: float
    at: datetime
    session: str
    """Another than the one read, if it was carried over."""
    source: str
    """The id of the message that last named it."""


class Intent(Result):
    name: str
    phrase: str
    """The words that showed it."""
    confidence: float
    at: datetime
    source: str


class Task(Result):
    id: str
    status: TaskStatus
    goal: str | None
    done: list[str]
    done_earlier: int
    """How many older steps are done too, and were left out to keep the task short."""
    pending: list[str]
    constraints: list[str]
    session: str
    """The one that last updated it."""
    updated_at: datetime


class Transfer(Result):
    """A handover, as it was logged."""

    id: str
    to: str
    reason: str
    by: Actor
    at: datetime


class Authorisation(Result):
    id: str
    """The fact's."""
    value: str
    expires_at: datetime | None


class WorkingMemory(Served):
    session: str
    channel: str | None
    case: str | None
    status: SessionStatus | None
    """None if nothing has been written to it."""
    turns: list[Message]
    entities: list[Entity]
    """The latest first."""
    intent: Intent | None
    intents: list[Intent]
    """Each change of intent, oldest first."""
    state: dict[str, JsonValue]
    task: Task | None
    tasks: list[Task]
    """The session's own, and all that are open. `task` is the last of them."""
    checkpoints: list[str]
    authorisations: list[Authorisation]
    """Those that hold in this session now."""
    handovers: list[Transfer]
    """Oldest first."""


class ReadWorkingMemory(Read[WorkingMemory]):
    """A session's last turns, entities, intent, state and tasks."""

    name = "working_memory"

    session: Id | None = None
    """By default today's implicit one."""


class SessionInfo(Result):
    id: str
    channel: str | None
    case: str | None
    status: SessionStatus
    started_at: datetime
    last_at: datetime
    turns: int
    summary: str
    summary_ids: list[str] = Field(default_factory=list)
    """The ids that its summaries have in a context: the built-in one, and any by an LLM."""
    handovers: list[Transfer]


class ListSessions(Read[Listing[SessionInfo]]):
    """A subject's sessions, the latest first, each with its summary."""

    name = "sessions.list"

    limit: int | None = argument(default=None, ge=1)
    channel: Id | None = None
    """Only those on this channel."""
    case: Id | None = None
    """Only those of this ticket."""


class Change(Result):
    kind: Literal["opened", "intent", "state", "task", "checkpoint", "resumed", "handover", "ended"]
    at: datetime
    session: str
    source: str
    details: dict[str, Any]


class Timeline(Read[Listing[Change]]):
    """How a subject's intents, state and tasks have changed, oldest first."""

    name = "sessions.timeline"

    session: Id | None = None
    """Only this one."""


class Noted(Result):
    id: str
    """For `update_task` the task's id, and otherwise the event's."""
    session: str


class SessionWrite(Addressed, Retriable, Call[Noted]):
    access = Access.WRITE

    session: Id | None = None
    """By default today's implicit one."""
    at: When = argument(default=None)
    """When it happened. By default now."""

    @property
    def note_id(self) -> str:
        return derived_id(f"{RESERVED_PREFIX}n", self.write_id)


class OpenSession(SessionWrite):
    """Gives a session its channel and its case, before its first message or at any time after."""

    name = "sessions.open"

    session: Id | None = argument(default=None, kw_only=False)
    channel: Id | None = None
    """Such as `chat`, `email` or `phone`. It decides when the session is idle."""
    case: Id | None = None
    """The ticket that it belongs to. Several sessions may share one."""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.channel or self.case):
            raise ValueError("give a channel, a case or both")
        return self


class SetState(SessionWrite):
    """Sets state variables of a session. A null removes one."""

    name = "set_state"

    values: Takes[Mapping[str, JsonValue], dict[Id, JsonValue]] = argument(
        min_length=1, kw_only=False
    )
    """By name, as in {"verified": true}."""
    for_run: bool = False
    """Whether they last only until the agent has replied."""


class UpdateTask(SessionWrite):
    """Adds to the session's open task, or with a new goal begins another. Gives the task's id."""

    name = "sessions.update_task"

    goal: StepText | None = argument(default=None, kw_only=False)
    """A new goal begins a new task."""
    done: Steps = argument(default=[])
    """Steps that are done, and so no longer pending."""
    pending: Steps = argument(default=[])
    """Steps that are still to do."""
    constraints: Steps = argument(default=[])
    """What the task must respect."""
    drop: Steps = argument(default=[])
    """Steps and constraints to remove."""
    status: TaskStatus | None = None
    """How the task stands."""
    task: Id | None = None
    """Which task to update, if not the current one. A new id begins a task under it."""

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not any((self.goal, self.done, self.pending, self.constraints, self.drop, self.status)):
            raise ValueError("give at least one of goal, done, pending, constraints, drop, status")
        return self


class SaveCheckpoint(SessionWrite):
    """Names the session's present state, entities, intent and task, to resume from."""

    name = "sessions.checkpoint"

    checkpoint: Id = argument(kw_only=False)
    """The checkpoint's name."""


class Resume(SessionWrite):
    """Puts a checkpoint back, in the session that saved it unless another is given."""

    name = "sessions.resume"

    checkpoint: Id = argument(kw_only=False)
    """The checkpoint's name."""


class EndSession(SessionWrite):
    """Ends a session. Its entities and open tasks carry over, and a user's message reopens it."""

    name = "sessions.end"

    session: Id | None = argument(default=None, kw_only=False)


Origin = Literal["query", "state", "tool", "entity", "fact", "user", "resolver"]


class Candidate(Result):
    value: JsonValue
    origin: Origin
    source: str | None = None
    """The id of the message, fact or write that it came from."""
    session: str | None = None
    at: datetime | None = None


class Candidates(Served):
    fields: dict[str, list[Candidate]]
    """None for a field means that it is missing, and several that it is ambiguous."""


class Bind(Read[Candidates]):
    """What each field of a tool's input may be, from entities, state and facts."""

    name = "bind"

    fields: dict[Id, list[Id]] = argument(max_length=200)
    """Each field's name, with any other names that memory may know it by."""
    query: Query | None = None
    """What the customer has just said."""
    session: Id | None = None
    """The current conversation."""


class SessionCalls(Calls[Face]):
    """Tasks, checkpoints, ending a session, and a subject's timeline."""

    open = method(OpenSession)
    update_task = method(UpdateTask)
    checkpoint = method(SaveCheckpoint)
    resume = method(Resume)
    end = method(EndSession)
    timeline = method(Timeline)
    list = method(ListSessions)
