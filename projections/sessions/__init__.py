"""Working memory: a pure fold of one subject's episodes and notes into sessions and tasks."""

from afterlog.projections.sessions.fold import Change, Checkpoint, Sessions, Step, Task
from afterlog.projections.sessions.outline import IntentShown, Mention
from afterlog.projections.sessions.session import RECENT_TURNS, IdleTimes, Session, Status, Variable
from afterlog.projections.sessions.tool_calls import Exchange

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
