"""All that a context is built from."""

from dataclasses import dataclass
from functools import cached_property

from afterlog.projections.rows import Episode
from afterlog.projections.sessions import Session
from afterlog.projections.sessions.session import Variable
from afterlog.services.api.recall import BuildContext
from afterlog.services.retrieval.queries import Understood
from afterlog.services.retrieval.reads import Reading
from afterlog.services.retrieval.search import Match
from afterlog.streams.ids import implicit_session

DAY_US = 86_400 * 10**6


@dataclass
class Brief:
    call: BuildContext
    reading: Reading
    asked: Understood | None
    matches: list[Match]
    threshold: float
    """The relevance below which a match is weak."""
    idle_us: int

    @cached_property
    def session(self) -> Session:
        """The conversation that the context is for. It may be empty."""
        session_id = self.call.session or implicit_session(self.reading.now)
        return self.reading.view.working.by_id.get(session_id) or Session(session_id)

    @cached_property
    def state(self) -> dict[str, Variable]:
        session = self.session
        if not (session.lasting or session.for_run):
            return {}
        return session.state(session.status(self.reading.now_us, self.idle_us))

    @cached_property
    def echo(self) -> Episode | None:
        """The query itself, if it has been added as a message already. It is no memory."""
        last = next((turn for turn in reversed(self.session.turns) if turn.role == "user"), None)
        return last if last and last.text.strip() == (self.call.query or "").strip() else None

    def days_since(self, moment_us: int) -> float:
        return (self.reading.now_us - moment_us) / DAY_US
