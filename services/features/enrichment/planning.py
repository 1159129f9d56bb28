"""Works out from a subject's view alone what the model has yet to read, and when."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from afterlog.api.chat_formats import segments_of, speaker_of
from afterlog.api.ids import derived_id
from afterlog.projections.kinds import kind_of
from afterlog.projections.rows import Episode, NoteRow, Statement
from afterlog.projections.rulebook.statements import AGAINST_A_WISH
from afterlog.services.core.settings import LlmSettings
from afterlog.services.features.enrichment.llm_client import FOR_THIS_TEXT
from afterlog.services.features.enrichment.prompts import Work
from afterlog.services.views.view import View
from afterlog.streams.events.enrichment import EnrichmentClaimed, EnrichmentRan, Task
from afterlog.streams.events.facts import FeedbackGiven, RecalledNothing
from afterlog.streams.events.sessions import SessionEnded, TaskUpdated

EMPTY_RECALLS_TO_REQUEUE = 3
_BARE_STATUS = re.compile("HTTP [0-9]+")


class Progress:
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


SUMMARY_FROM_TURNS = 4
TRAITS_EVERY_SESSIONS = 5
_TRAIT_CHARACTERS = 300
_FEWEST_CHARACTERS = 500
_MOST_KNOWN = 30
_CHARACTERS_AROUND_A_MESSAGE = 60


class Plan:
    def __init__(self, view: View, progress: Progress, settings: LlmSettings, now_us: int) -> None:
        self._view, self._progress, self._settings, self._now_us = view, progress, settings, now_us
        self._sessions: dict[str, list[Episode]] = defaultdict(list)
        self._episodes = [_as_spoken(episode) for episode in view.episodes]
        for episode in self._episodes:
            if episode.role in ("user", "assistant") and episode.text.strip():
                self._sessions[episode.session].append(episode)

    def work(self) -> list[Work]:
        """The next job of each task in each session, due or not."""
        known, outcomes = self._known(), self._outcomes()
        jobs: list[Work] = []
        for session, turns in self._sessions.items():
            jobs += (replace(work, known=known) for work in self._facts(session, turns))
            jobs += self._summary(session, turns)
            if session in outcomes:
                jobs += self._lesson(session, turns, outcomes[session])
        return [*jobs, *self._traits()]

    def _facts(self, session: str, turns: list[Episode]) -> Iterator[Work]:
        round_, queued_seq = self._progress.requeued(turns[0].seq)
        unread = self._progress.unread("facts", session, turns, round_)
        # Nothing that the agent says yields a fact, so its turns alone are not worth a call.
        if any(turn.role == "user" for turn in unread):
            hourly = unread[0].recorded_us + _micros(self._settings.every_seconds)
            at_once = len(unread) >= self._settings.every_turns or unread[0].seq < queued_seq
            due = 0 if at_once else min(hourly, self._end_us(turns))
            yield self._work("facts", session, unread[0], self._window(unread), due, round_)

    def _summary(self, session: str, turns: list[Episode]) -> Iterator[Work]:
        unread = self._progress.unread("summary", session, turns)
        if len(unread) >= SUMMARY_FROM_TURNS:
            yield self._work(
                "summary", session, unread[0], self._window(unread), self._end_us(turns)
            )

    def _lesson(self, session: str, turns: list[Episode], outcome: str) -> Iterator[Work]:
        if unread := self._progress.unread("lesson", session, turns):
            last = self._window(reversed(unread))
            work = self._work("lesson", session, unread[0], last, self._end_us(turns))
            yield replace(work, outcome=outcome)

    def _traits(self) -> Iterator[Work]:
        said = [e for e in self._episodes if e.role in ("user", "event") and e.text.strip()]
        unread = self._progress.unread("traits", "", said)
        if len({episode.session for episode in unread}) >= TRAITS_EVERY_SESSIONS:
            latest = self._window(reversed(said), _TRAIT_CHARACTERS)
            work = self._work("traits", None, unread[0], latest, self._end_us(said))
            yield replace(work, characters=_TRAIT_CHARACTERS)

    def _work(
        self,
        task: Task,
        session: str | None,
        start: Episode,
        sources: list[Episode],
        due_us: int,
        round_: str = "",
    ) -> Work:
        job = derived_id("", task, self._progress.instructions, round_, start.id)
        characters = self._settings.window_characters
        if refusals := self._progress.refusals(job):
            # It may be too long for the model, or hold one message that a filter stops.
            kept = max(len(sources) >> refusals, 1)
            in_log_order = sorted(sources, key=lambda episode: (episode.seq, episode.n))
            chosen = in_log_order[:kept] if task in ("facts", "summary") else in_log_order[-kept:]
            sources = sorted(chosen, key=lambda episode: episode.order)
            characters = max(characters >> refusals, _FEWEST_CHARACTERS)
        return Work(job, task, session, round_, sources, characters, due_us)

    def _window(self, episodes: Iterable[Episode], each: int | None = None) -> list[Episode]:
        """As many of the first as one call takes, in the order in which they happened."""
        window: list[Episode] = []
        room = self._settings.window_characters
        for episode in episodes:
            room -= len(episode.text[:each]) + _CHARACTERS_AROUND_A_MESSAGE
            if window and room < 0:
                break
            window.append(episode)
        return sorted(window, key=lambda episode: episode.order)

    def _end_us(self, turns: list[Episode]) -> int:
        """When the session ends, if nothing more is said. An import gets a moment to go on."""
        last, settings = turns[-1], self._settings
        if self._progress.ended_since(last):
            return 0
        idle = min(last.at_us, last.recorded_us) + _micros(settings.idle_seconds)
        return max(idle, last.recorded_us + _micros(settings.poll_seconds))

    def _known(self) -> list[Statement]:
        facts = (f.latest for f in self._view.facts if f.status(self._now_us) == "active")
        limits = [
            s
            for s in facts
            if s.about == "user" and (kind_of(s).is_critical or s.attribute in AGAINST_A_WISH)
        ]
        return sorted(limits, key=lambda statement: -statement.importance)[:_MOST_KNOWN]

    def _outcomes(self) -> dict[str, str]:
        """The sessions in which a task was finished, and how."""
        settled = {
            fact.latest.session: f"the request was {state}"
            for fact in self._view.facts
            if fact.kind.is_task
            and not fact.kind.is_promise
            and not fact.retraction
            and (state := fact.state(self._now_us)) in ("fulfilled", "refused")
        }
        return settled | self._progress.outcomes


def _as_spoken(episode: Episode) -> Episode:
    """A turn of tool results counts as the customer's, if they added words of their own."""
    if episode.role != "tool" or speaker_of(message := episode.message) != "user":
        return episode
    has_words = any(segment.role == "user" for segment in segments_of(message))
    return replace(episode, role="user") if has_words else episode


def _micros(seconds: float) -> int:
    return int(seconds * 1_000_000)
