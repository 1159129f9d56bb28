"""The names that `from afterlog import …` gives."""

import afterlog.errors as errors
from afterlog.calls.binding import Binding
from afterlog.calls.results import Results
from afterlog.errors import AfterlogError
from afterlog.memory import AsyncMemory, Memory
from afterlog.services.api.business_events import BusinessEvent, Recorded
from afterlog.services.api.changes import Change, Changes
from afterlog.services.api.documents import Document, Draft
from afterlog.services.api.erasure import Erasure
from afterlog.services.api.facts import Evidence, Fact, RelatedFact
from afterlog.services.api.feedback import Feedback
from afterlog.services.api.messages import Added, Message
from afterlog.services.api.recall import Context, Hit, Item, Omission, Replayed, Trace
from afterlog.services.api.sessions import Task, WorkingMemory
from afterlog.services.audit.bundle import verify_offline
from afterlog.streams.events import Actor

__all__ = [
    "Actor",
    "Added",
    "AfterlogError",
    "AsyncMemory",
    "Binding",
    "BusinessEvent",
    "Change",
    "Changes",
    "Context",
    "Document",
    "Draft",
    "Erasure",
    "Evidence",
    "Fact",
    "Feedback",
    "Hit",
    "Item",
    "Memory",
    "Message",
    "Omission",
    "Recorded",
    "RelatedFact",
    "Replayed",
    "Results",
    "Task",
    "Trace",
    "WorkingMemory",
    "errors",
    "verify_offline",
]
