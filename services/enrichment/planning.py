"""Works out from a subject's view alone what the model has yet to read, and when."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from afterlog.projections.message_shapes import speaker_of
from afterlog.projections.message_text import segments_of
from afterlog.projections.rows import Episode, Statement
from afterlog.projections.rulebook.statements import AGAINST_A_WISH
from afterlog.services.enrichment.ledger import Ledger
from afterlog.services.enrichment.work import Work
from afterlog.services.retrieval.view import View
from afterlog.services.settings.llm import LlmSettings
from afterlog.streams.events.enrichment import Task
from afterlog.streams.ids import derived_id

SUMMARY_FROM_TURNS = 4
TRAITS_EVERY_SESSIONS = 5
_TRAIT_CHARACTERS = 300
_FEWEST_CHARACTERS = 500
_MOST_KNOWN = 30
_CHARACTERS_AROUND_A_MESSAGE = 60


class Plan:
    def __init__(self, view: View, ledger: Ledger, settings: LlmSettings, now_us: int) -> None:
        self._view, self._ledger, self._settings, self._now_us = view, ledger, settings, now_us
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
        round_, queued_seq = self._ledger.requeued(turns[0].seq)
        unread = self._ledger.unread("facts", session, turns, round_)
        # Nothing that the agent says yields a fact, so its turns alone are not worth a call.
        if any(turn.role == "user" for turn in unread):
            hourly = unread[0].recorded_us + _micros(self._settings.every_seconds)
            at_once = len(unread) >= self._settings.every_turns or unread[0].seq < queued_seq
            due = 0 if at_once else min(hourly, self._end_us(turns))
            yield self._work("facts", session, unread[0], self._window(unread), due, round_)

    def _summary(self, session: str, turns: list[Episode]) -> Iterator[Work]:
        unread = self._ledger.unread("summary", session, turns)
        if len(unread) >= SUMMARY_FROM_TURNS:
            yield self._work(
                "summary", session, unread[0], self._window(unread), self._end_us(turns)
            )

    def _lesson(self, session: str, turns: list[Episode], outcome: str) -> Iterator[Work]:
        if unread := self._ledger.unread("lesson", session, turns):
            last = self._window(reversed(unread))
            work = self._work("lesson", session, unread[0], last, self._end_us(turns))
            yield replace(work, outcome=outcome)

    def _traits(self) -> Iterator[Work]:
        said = [e for e in self._episodes if e.role in ("user", "event") and e.text.strip()]
        unread = self._ledger.unread("traits", "", said)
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
        job = derived_id("", task, self._ledger.instructions, round_, start.id)
        characters = self._settings.window_characters
        if refusals := self._ledger.refusals(job):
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
        if self._ledger.ended_since(last):
            return 0
        idle = min(last.at_us, last.recorded_us) + _micros(settings.idle_seconds)
        return max(idle, last.recorded_us + _micros(settings.poll_seconds))

    def _known(self) -> list[Statement]:
        facts = (f.latest for f in self._view.facts if f.status(self._now_us) == "active")
        limits = [
            s
            for s in facts
            if s.about == "user" and (s.kind == "constraint" or s.attribute in AGAINST_A_WISH)
        ]
        return sorted(limits, key=lambda statement: -statement.importance)[:_MOST_KNOWN]

    def _outcomes(self) -> dict[str, str]:
        """The sessions in which a task was finished, and how."""
        settled = {
            fact.latest.session: f"the request was {state}"
            for fact in self._view.facts
            if fact.latest.kind == "request"
            and not fact.retraction
            and (state := fact.state(self._now_us)) in ("fulfilled", "refused")
        }
        return settled | self._ledger.outcomes


def _as_spoken(episode: Episode) -> Episode:
    """A turn of tool results counts as the customer's, if they added words of their own."""
    if episode.role != "tool" or speaker_of(message := episode.message) != "user":
        return episode
    has_words = any(segment.role == "user" for segment in segments_of(message))
    return replace(episode, role="user") if has_words else episode


def _micros(seconds: float) -> int:
    return int(seconds * 1_000_000)
