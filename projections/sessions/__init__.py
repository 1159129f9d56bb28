"""Working memory: a pure fold of one subject's episodes and notes into sessions and tasks."""

from afterlog.projections.sessions.exchanges import Exchange
from afterlog.projections.sessions.fold import Change, Checkpoint, Sessions
from afterlog.projections.sessions.idle import IdleTimes
from afterlog.projections.sessions.readings import IntentShown, Mention
from afterlog.projections.sessions.session import RECENT_TURNS, Session, Status, Variable
from afterlog.projections.sessions.tasks import Step, Task

__all__ = [
    "RECENT_TURNS",
    "Change",
    "Checkpoint",
    "Exchange",
    "IdleTimes",
    "IntentShown",
    "Mention",
    "Session",
    "Sessions",
    "Status",
    "Step",
    "Task",
    "Variable",
]
