"""The names that `from afterlog import …` gives."""

import afterlog.errors as errors
from afterlog.calls.binding import Binding
from afterlog.calls.results import Results
from afterlog.errors import AfterlogError
from afterlog.memory import AsyncMemory, Memory
from afterlog.services.api.admin import ApiKey, Tenant
from afterlog.services.api.business_events import BusinessEvent, Recorded
from afterlog.services.api.changes import Change, Changes
from afterlog.services.api.corrections import Correction, CorrectionReport
from afterlog.services.api.documents import Document, Draft
from afterlog.services.api.erasure import Erasure, Hold
from afterlog.services.api.facts import Evidence, Fact, RelatedFact
from afterlog.services.api.feedback import Enrichment, Feedback
from afterlog.services.api.generations import Differences, GenerationInfo, Reprocessed
from afterlog.services.api.handover import HandoverBrief
from afterlog.services.api.lessons import Lesson
from afterlog.services.api.links import Link, Unlinked
from afterlog.services.api.messages import Added, Message
from afterlog.services.api.monitor import Health, Pulse
from afterlog.services.api.operations import Rebuilt, StoreStatus
from afterlog.services.api.overview import Overview
from afterlog.services.api.policies import PolicyVersion
from afterlog.services.api.recall import Context, Hit, Item, Omission, Replayed, Trace
from afterlog.services.api.sensitive import DataClass
from afterlog.services.api.sessions import Task, WorkingMemory
from afterlog.services.api.tenant_wide import Customer, CustomerEvent, CustomerFact, Match, Page
from afterlog.services.audit.bundle import verify_offline
from afterlog.streams.events import Actor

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
    "Tenant",
    "Trace",
    "Unlinked",
    "WorkingMemory",
    "errors",
    "verify_offline",
]
