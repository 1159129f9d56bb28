"""One job for the model."""

from dataclasses import dataclass, field

from afterlog.projections.rows import Episode, Statement
from afterlog.streams.events.enrichment import Task


@dataclass(frozen=True, slots=True)
class Work:
    id: str
    """It rests on where the job starts, so workers agree on it while messages keep coming."""
    task: Task
    session: str | None
    round: str
    sources: list[Episode]
    characters: int
    """How much of each source the model is given."""
    due_us: int
    outcome: str = ""
    known: list[Statement] = field(default_factory=list)
    """Dislikes and constraints that the conversation may go against."""

    @property
    def through(self) -> tuple[int, int]:
        return max((episode.seq, episode.n) for episode in self.sources)
