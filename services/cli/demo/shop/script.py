"""What a made-up conversation is written in."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from afterlog.services.api.base import Call
from afterlog.services.api.feedback import Verdict


@dataclass(frozen=True)
class Customer:
    text: str


@dataclass(frozen=True)
class Agent:
    """It is given a context for the customer's last words, and its reply names the receipt."""

    text: str
    budget: int = 700


@dataclass(frozen=True)
class Tool:
    name: str
    arguments: dict[str, Any]
    result: dict[str, Any]


@dataclass(frozen=True)
class Rating:
    """Of the context that the agent was last given."""

    verdict: Verdict
    comment: str | None = None


class Do:
    """A call by the shop's own systems. A `timedelta` among its arguments counts from then."""

    def __init__(self, call: type[Call[Any]], **arguments: Any) -> None:
        self.call = call
        self.arguments = arguments


Step = Customer | Agent | Tool | Rating | Do


class Visit:
    def __init__(
        self, user: str, days_ago: float, case: str, *steps: Step, channel: str = "chat"
    ) -> None:
        self.user = user
        self.ago = timedelta(days=days_ago)
        self.session = case
        self.steps = steps
        self.channel = channel
