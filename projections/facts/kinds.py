"""The kinds of fact, and the states of those that are tasks."""

from typing import Literal

Kind = Literal[
    "identifier",
    "profile",
    "preference",
    "constraint",
    "state",
    "request",
    "commitment",
    "authorisation",
    "relation",
    "lesson",
]
State = Literal["open", "approved", "fulfilled", "refused", "revoked"]

TASK_KINDS = ("request", "commitment")
UNSETTLED_STATES = ("open", "approved")
OPEN_STATES = (*UNSETTLED_STATES, "overdue")
"""Those that an unsettled task can be in when it is read."""
