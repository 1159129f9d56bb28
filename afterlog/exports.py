"""The names that `from afterlog import …` gives."""

import afterlog.errors as errors
from afterlog.api.admin import ApiKey, DataClass, Tenant
from afterlog.api.base import Actor
from afterlog.api.corrections import Correction, CorrectionReport
from afterlog.api.documents import Document, Draft
from afterlog.api.erasure import Erasure, Hold
from afterlog.api.facts import BusinessEvent, Change, Changes, Evidence, Fact, Recorded, RelatedFact
from afterlog.api.feedback import Enrichment, Feedback
from afterlog.api.generations import Differences, GenerationInfo, Reprocessed
from afterlog.api.links import HandoverBrief, Link, Unlinked
from afterlog.api.messages import Added, Message
from afterlog.api.methods import Results
from afterlog.api.operations import Health, Pulse, Rebuilt, StoreStatus
from afterlog.api.policies import Lesson, PolicyVersion
from afterlog.api.recall import Context, Hit, Item, Omission, Overview, Replayed, Trace
from afterlog.api.sessions import Task, WorkingMemory
from afterlog.api.teaching import Example, Teaching, TeachingPreview
from afterlog.api.tenant_wide import Customer, CustomerEvent, CustomerFact, Match, Page
from afterlog.client.binding import Binding
from afterlog.engine import verify_offline
from afterlog.errors import AfterlogError
from afterlog.memory import AsyncMemory, Memory

__all__ = [
    "Actor",
    "Added",
    "AfterlogError",
    "ApiKey",
    "AsyncMemory",
    "Binding",
    "BusinessEvent",
    "Change",
    "Changes",
    "Context",
    "Correction",
    "CorrectionReport",
    "Customer",
    "CustomerEvent",
    "CustomerFact",
    "DataClass",
    "Differences",
    "Document",
    "Draft",
    "Enrichment",
    "Erasure",
    "Evidence",
    "Example",
    "Fact",
    "Feedback",
    "GenerationInfo",
    "HandoverBrief",
    "Health",
    "Hit",
    "Hold",
    "Item",
    "Lesson",
    "Link",
    "Match",
    "Memory",
    "Message",
    "Omission",
    "Overview",
    "Page",
    "PolicyVersion",
    "Pulse",
    "Rebuilt",
    "Recorded",
    "RelatedFact",
    "Replayed",
    "Reprocessed",
    "Results",
    "StoreStatus",
    "Task",
    "Teaching",
    "TeachingPreview",
    "Tenant",
    "Trace",
    "Unlinked",
    "WorkingMemory",
    "errors",
    "verify_offline",
]
