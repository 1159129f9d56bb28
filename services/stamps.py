"""What handlers need to know of any call."""

from datetime import datetime
from typing import Any, TypedDict

from afterlog.services.api.base import Call
from afterlog.services.caller import Caller
from afterlog.services.runtime import Runtime
from afterlog.streams.errors import InvalidInputError
from afterlog.streams.events import Actor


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
