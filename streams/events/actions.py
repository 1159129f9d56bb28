"""What those with more than an agent's rights have done."""

from afterlog.streams.events.base import Note

ACTIONS_SUBJECT = "tenant:actions"
"""No call can name a subject of this kind, so none can erase it."""


class ActionTaken(Note):
    """It outlives erasure, so it holds no arguments, and subjects only as hashes."""

    type = "action"

    call: str
    role: str
    subject_hashes: list[str]
