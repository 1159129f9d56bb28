"""Earlier sessions, in less detail the older they are."""

from collections.abc import Iterable

from afterlog.projections.rows import Episode
from afterlog.projections.sessions import Session
from afterlog.projections.sessions.outline import OUTCOME, STATEMENT, TURNING_POINT
from afterlog.services.retrieval.context import brief as ageing
from afterlog.services.retrieval.context import wording
from afterlog.services.retrieval.context.brief import SUMMARIES, Brief
from afterlog.services.retrieval.context.packer import OVER_BUDGET, Packer
from afterlog.services.retrieval.context.turns import TurnWriter
from afterlog.services.views.compression import Depth, Detail, summary_id, summary_of

_MOST_SESSIONS = 10
_MOST_OF_A_KIND = 3
_SHORTEST_SUMMARY = 20


class Past:
    def __init__(self, brief: Brief, packer: Packer) -> None:
        self._brief = brief
        self._packer = packer
        self._reading = brief.reading
        self._writer = TurnWriter(brief, brief.reading)

    def offer_asked_about(self, sessions: Iterable[Session]) -> None:
        """Those that the query points at by their time, however old."""
        others = [s for s in sessions if s.turns and s is not self._brief.session][:_MOST_SESSIONS]
        for session in [s for s in others if self._offer(s, Depth.HEADING, "time asked about")]:
            self._offer_turns(session, "time asked about")

    def offer_finished_tasks(self) -> None:
        for task in reversed(self._reading.view.working.tasks.values()):
            age = self._brief.days_since(task.updated.at_us)
            if age <= ageing.DETAIL_DAYS and not self._shows(task.id):
                self._packer.offer(
                    wording.task_group(task, self._reading, self._brief, "recent task", SUMMARIES)
                )

    def offer_by_age(self) -> None:
        detailed = []
        for session in self._reading.view.working.before(self._brief.session.id)[:_MOST_SESSIONS]:
            if not session.turns or self._shows(summary_id(session)):
                continue
            age = self._brief.days_since(session.turns[-1].at_us)
            if age > ageing.LINE_DAYS:
                self._omit(session, "aged out")
            elif age > ageing.SUMMARY_DAYS:
                self._offer(session, Depth.LINE, "past session")
            elif age > ageing.DETAIL_DAYS:
                self._offer_summary(session)
            elif self._offer(session, Depth.HEADING, "recent session"):
                detailed.append(session)
        for session in detailed:
            self._offer_turns(session, "recent session")

    def _offer_summary(self, session: Session) -> None:
        """One that an LLM has written is better than what the rules can say."""
        written = [e for e in self._reading.view.sessions[session.id] if e.kind == "summary"]
        if written and not self._outdated(written[-1]):
            exchange = self._writer.exchange_of(written[-1])
            if self._shows(written[-1].id) or self._packer.offer(
                self._writer.group(exchange, SUMMARIES, "past session")
            ):
                return
        if not self._offer(session, Depth.SUMMARY, "past session"):
            self._offer(session, Depth.LINE, "past session")

    def _offer(self, session: Session, depth: Depth, reason: str) -> bool:
        if self._packer.room < _SHORTEST_SUMMARY:
            self._omit(session, OVER_BUDGET)
            return False
        summary = summary_of(session, self._reading.facts, depth, self._shows)
        has_more = depth == Depth.HEADING and any(self._unshown_key_turns(session))
        if not (summary.said.text or has_more):
            return False
        return self._packer.offer(wording.summary_group(session, summary, reason))

    def _offer_turns(self, session: Session, reason: str) -> None:
        first = session.first
        for turn in self._unshown_key_turns(session):
            exchange = self._writer.exchange_of(turn)
            group = self._writer.group(exchange, SUMMARIES, reason, Detail.KEYS)
            # Under its own session's summary, also where two sessions ran at once.
            self._packer.offer(group._replace(place=(first.at_us, first.seq, first.n, *turn.order)))

    def _unshown_key_turns(self, session: Session) -> list[Episode]:
        outline = session.outline
        by_worth = [outline.key_turns[worth] for worth in (OUTCOME, TURNING_POINT, STATEMENT)]
        by_worth.insert(2, [exchange.first for exchange in outline.tool_uses])
        latest = [turn for turns in by_worth for turn in reversed(turns[-_MOST_OF_A_KIND:])]
        turns = {turn.id: turn for turn in (outline.opening or session.turns[0], *latest)}
        return [turn for turn in turns.values() if self._is_worth_showing(turn, session)]

    def _is_worth_showing(self, turn: Episode, session: Session) -> bool:
        results = session.outline.exchanges.of(turn).results
        superseded = results and all(r.id in session.outline.superseded for r in results)
        is_prompt = turn is session.turns[0] and turn.role in ("system", "developer")
        return not (self._shows(turn.id) or self._outdated(turn) or superseded or is_prompt)

    def _outdated(self, episode: Episode) -> bool:
        """A complaint that has only lapsed is still what its session was about, and is marked."""
        outdated = self._reading.facts.outdated
        spans = (span for each in (episode.id, *episode.sources) for span in outdated.get(each, ()))
        return any(span.reason != "expired" or not span.fact.kind.is_status for span in spans)

    def _omit(self, session: Session, reason: str) -> None:
        self._packer.omit(wording.key_of(session.first, summary_id(session)), "summary", reason)

    def _shows(self, item_id: str) -> bool:
        return self._packer.shows((self._reading.view.subject_hash, item_id))
