"""How a call finds its handler, and what every handler is given: who is calling."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, TypedDict, get_args

from pydantic import BaseModel

from afterlog.api.admin import Role
from afterlog.api.base import Call
from afterlog.errors import InvalidInputError
from afterlog.services.core.runtime import Runtime
from afterlog.streams.events import Actor


@dataclass(frozen=True, slots=True)
class Caller:
    tenant: str
    key: str | None = None
    """The API key's id, or the one that stands for a person's account."""
    role: Role | Literal["operator"] = "operator"
    """The operator is whoever can open the stores themselves."""
    subject: str | None = None
    """The one subject that the key is bound to, if it is."""
    grants: frozenset[str] = frozenset()
    """What its key may do or see beyond its role."""
    person: str | None = None
    """Who signed in, by the provider's word."""
    expires_at: datetime | None = None

    def holds(self, grant: str) -> bool:
        """The operator holds every grant, and `kind:*` stands for all of its kind."""
        every = f"{grant.partition(':')[0]}:*"
        return self.role == "operator" or not self.grants.isdisjoint((grant, every))

    def actor(self, claimed: Actor) -> Actor:
        """What a call says of its actor is taken on trust, all but the key and the person."""
        if (claimed.key, claimed.person) == (self.key, self.person):
            return claimed
        return claimed.model_copy(update={"key": self.key, "person": self.person})

    def view_of(self, actor: Actor) -> Actor:
        """Whoever is bound to a subject may be the customer, and is not told staff's names."""
        is_hidden = self.subject and actor.person and actor.key != self.key
        return actor.model_copy(update={"person": None}) if is_hidden else actor


Handlers = dict[type[Call[Any]], Callable[[Any, Caller], Awaitable[BaseModel]]]


def handlers_of(*owners: object) -> Handlers:
    """Each owner is a handler, or an object with some among its public methods.

    A handler is a coroutine function of `(call, caller)`. It answers the call, or the union of
    calls, that its first parameter is annotated with.
    """
    found: Handlers = {}
    for owner in owners:
        methods = inspect.getmembers(type(owner), inspect.iscoroutinefunction)
        public = [getattr(owner, name) for name, _ in methods if not name.startswith("_")]
        for handler in [owner] if callable(owner) else public:
            parameters = inspect.signature(handler).parameters
            if list(parameters) == ["call", "caller"]:
                named = parameters["call"].annotation
                for call in get_args(named) or [named]:
                    assert call not in found, f"{call.name} has two handlers"
                    found[call] = handler
    return found


class Stamp(TypedDict):
    at: datetime
    actor: Actor


def stamp(runtime: Runtime, call: Call[Any], caller: Caller) -> Stamp:
    """When and by whom, for an event."""
    return Stamp(at=runtime.clock.now(), actor=caller.actor(call.actor))


def named_subject(runtime: Runtime, call: Call[Any], caller: Caller) -> str | None:
    """The hash of the subject that a call is narrowed to, if it is."""
    subjects = call.named_subjects()
    if len(subjects) > 1:
        raise InvalidInputError("give user or subject, and not both")
    return runtime.journal.secret.subject_hash(caller.tenant, *subjects) if subjects else None
