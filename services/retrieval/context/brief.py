"""All that a context is built from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from afterlog.projections.sessions import Session
from afterlog.projections.sessions.session import Variable
from afterlog.services.api.recall import BuildContext
from afterlog.services.policies.predating import Predating
from afterlog.services.policies.relevant import Relevant
from afterlog.services.retrieval.queries import Understood
from afterlog.services.retrieval.reads import Reading
from afterlog.services.retrieval.search import Match
from afterlog.streams.times import DAY_US


@dataclass
class Brief:
    call: BuildContext
    reading: Reading
    asked: Understood | None
    matches: list[Match]
    threshold: float
    """The relevance below which a match is weak."""
    policies: Sequence[Relevant] = ()
    """In the order of their claim on the budget."""

    @cached_property
    def predating(self) -> Predating:
        return Predating(self.reading)

    @cached_property
    def session(self) -> Session:
        """The conversation that the context is for. It may be empty."""
        return self.reading.session(self.call.session)

    @cached_property
    def state(self) -> dict[str, Variable]:
        session = self.session
        if not (session.lasting or session.for_run):
            return {}
        return session.state(self.reading.status(session))

    def days_since(self, moment_us: int) -> float:
        return (self.reading.now_us - moment_us) / DAY_US
