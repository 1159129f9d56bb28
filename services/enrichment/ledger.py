"""What a subject's notes say of the enricher's work so far, and of what has asked for more."""

import re
from collections import defaultdict

from afterlog.projections.rows import Episode, NoteRow
from afterlog.services.enrichment.client import FOR_THIS_TEXT
from afterlog.streams.events.enrichment import EnrichmentClaimed, EnrichmentRan, Task
from afterlog.streams.events.feedback import FeedbackGiven, RecalledNothing
from afterlog.streams.events.sessions import SessionEnded, TaskUpdated

EMPTY_RECALLS_TO_REQUEUE = 3
_BARE_STATUS = re.compile("HTTP [0-9]+")


class Ledger:
    def __init__(self, notes: list[NoteRow], instructions: str) -> None:
        self.instructions = instructions
        self.claims: dict[str, list[EnrichmentClaimed]] = defaultdict(list)
        self.failures: dict[str, list[EnrichmentRan]] = defaultdict(list)
        self.running: dict[str, EnrichmentClaimed] = {}
        """The claims that no run has followed yet. All three are by job."""
        self.outcomes: dict[str, str] = {}
        self._read: dict[tuple[Task, str, str], tuple[int, int]] = {}
        self._misses: list[NoteRow] = []
        self._empty_recalls: list[NoteRow] = []
        self._ends: dict[str, int] = {}
        for note in notes:
            self._take(note)

    def unread(
        self, task: Task, session: str, episodes: list[Episode], round_: str = ""
    ) -> list[Episode]:
        read = self._read.get((task, session, round_), (0, 0))
        return [episode for episode in episodes if (episode.seq, episode.n) > read]

    def requeued(self, since_seq: int) -> tuple[str, int]:
        """The id and seq of what last queued again a session that began at this seq.

        Every reported miss does. Empty recalls are common and often right, so they do only once.
        """
        empty = [note for note in self._empty_recalls if note.seq > since_seq]
        causes = [note for note in self._misses if note.seq > since_seq][-1:]
        causes = causes or empty[EMPTY_RECALLS_TO_REQUEUE - 1 :]
        return (causes[0].id, causes[0].seq) if causes else ("", 0)

    def rejections(self, job: str) -> int:
        """How often the job's answers were bad, or its text was refused."""
        return sum(run.outcome == "rejected" for run in self.failures[job])

    def refusals(self, job: str) -> int:
        return sum(str(run.problem).endswith(FOR_THIS_TEXT) for run in self.failures[job])

    def ended_since(self, turn: Episode) -> bool:
        return self._ends.get(turn.session, 0) > turn.seq

    def _take(self, note: NoteRow) -> None:
        match event := note.event:
            case EnrichmentClaimed():
                self.claims[event.job].append(event)
                self.running[event.job] = event
            case EnrichmentRan() if event.instructions == self.instructions:
                self._take_run(event)
            case FeedbackGiven():
                if event.verdict == "missed":
                    self._misses.append(note)
                if event.outcome:
                    self.outcomes[note.session] = event.outcome
            case TaskUpdated() if event.status in ("done", "abandoned"):
                self.outcomes[note.session] = f"the task was {event.status}"
            case RecalledNothing():
                self._empty_recalls.append(note)
            case SessionEnded():
                self._ends[note.session] = note.seq

    def _take_run(self, run: EnrichmentRan) -> None:
        self.running.pop(run.job, None)
        if _BARE_STATUS.fullmatch(run.problem or ""):
            # Release 0.1 gave up on these, without asking whether the endpoint was at fault.
            run = run.model_copy(update={"outcome": "unavailable"})
        if run.outcome in ("done", "given-up"):
            key = run.task, run.session or "", run.round
            self._read[key] = max(run.through, self._read.get(key, (0, 0)))
        else:
            self.failures[run.job].append(run)
