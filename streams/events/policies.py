"""What admins write to shared memory, and what they decide about a customer's lessons."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from afterlog.api.policies import Triggers
from afterlog.streams.events.base import Note


class PolicyNote(Note):
    name: str


class PolicyPublished(PolicyNote):
    """One version of a policy or, if it has steps, of a playbook.

    Its id follows from its name and number, so of two writers only the first gets that number.
    """

    type = "policy-published"

    number: int
    write_id: str
    title: str = ""
    text: str = ""
    steps: list[str] = Field(default_factory=list)
    triggers: Triggers = Field(default_factory=Triggers)
    priority: int = 0
    effective_from: datetime
    effective_to: datetime | None = None

    @property
    def kind(self) -> Literal["policy", "playbook"]:
        return "playbook" if self.steps else "policy"

    @property
    def wording(self) -> str:
        """All that it says, which is also what it is searched by."""
        steps = (f"({n}) {step}" for n, step in enumerate(self.steps, 1))
        return " ".join(filter(None, [f"{self.title or self.name}:", self.text, *steps]))


class PolicyWithdrawn(PolicyNote):
    """Ends every version logged before it, those not yet in force too."""

    type = "policy-withdrawn"

    effective_from: datetime


class LessonRejected(Note):
    """Logged with the customer. An approval needs no event but the trail of its copy."""

    type = "lesson-rejected"
    despite_opt_out = True

    lesson: str
