"""Handing a session over: the calls, what a brief says, and how it is fitted to a budget."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from afterlog.api.ids import derived_id, implicit_session
from afterlog.api.links import Handover, HandoverBrief, ReadBrief
from afterlog.api.recall import Omission
from afterlog.projections.facts import Interval
from afterlog.projections.kinds import OPEN_STATES, kind_of
from afterlog.projections.rows import Episode, Source
from afterlog.projections.sessions import Exchange, Session
from afterlog.projections.sessions.outline import OUTCOME
from afterlog.projections.sessions.tool_calls import has_failed, parsed
from afterlog.projections.text.tokens import token_counter
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.idempotency import append_once
from afterlog.services.masking import mask_text
from afterlog.services.retrieval.context.knowledge import (
    clipped,
    session_lines,
    state_groups,
    word_actor,
    word_handover,
)
from afterlog.services.retrieval.context.packer import OVER_BUDGET
from afterlog.services.retrieval.context.wording import outdated_in, outdated_mark
from afterlog.services.retrieval.policies import Predating
from afterlog.services.retrieval.working_memory.reading import transfer_of
from afterlog.services.views.compression import Detail, shrink, word_task
from afterlog.services.views.lines import Line, Part, Said, items_of, on_one_line, text_of
from afterlog.services.views.outdated import Stale
from afterlog.services.views.policies import predates_mark
from afterlog.services.views.reads import Reading, Reads
from afterlog.streams.events import Actor
from afterlog.streams.events.facts import NOTE_PREFIX
from afterlog.streams.events.sessions import HandedOver

_OWED = ("promises", "requests")


class Section(NamedTuple):
    name: str
    heading: str
    lines: Sequence[Line]
    """The one that matters most comes first."""
    each_round: int = 1
    reversed: bool = False
    """Whether it is shown the other way round, as what is chosen latest first reads best."""


Place = tuple[int, int]
"""A section's, and a line's within it."""


def fit(
    sections: Sequence[Section], budget: int, count: Callable[[str], int]
) -> tuple[list[Line], list[Omission]]:
    """The sections take turns, so that a long one cannot crowd the others out."""
    taken: list[Place] = []
    spent, begun = 0, set()
    for s, n in _in_turn(sections):
        heading = 0 if s in begun else count(sections[s].heading + "\n")
        cost = heading + count(sections[s].lines[n].text + "\n")
        if spent + cost <= budget + 1:  # The last line has no break.
            taken.append((s, n))
            begun.add(s)
            spent += cost
    # Tokens can merge across lines, and the note on what is left out takes room too.
    while count(text_of(lines := _render(sections, set(taken)))) > budget:
        if not taken:
            return [], _omissions(sections, set())
        taken.pop()
    return lines, _omissions(sections, set(taken))


def _in_turn(sections: Sequence[Section]) -> list[Place]:
    places = ((s, n) for s, section in enumerate(sections) for n in range(len(section.lines)))
    return sorted(places, key=lambda place: place[1] // sections[place[0]].each_round)


def _render(sections: Sequence[Section], taken: set[Place]) -> list[Line]:
    lines = []
    for s, section in enumerate(sections):
        if own := [line for n, line in enumerate(section.lines) if (s, n) in taken]:
            lines.append(Line([section.heading], section=section.name))
            lines += reversed(own) if section.reversed else own
    # Or a promise that did not fit would pass for one that was never made.
    names = (
        line.section if line.section in _OWED else "other" for line in _left_out(sections, taken)
    )
    if counts := Counter(names):
        missing = ", ".join(f"{name} {counts[name]}" for name in (*_OWED, "other") if counts[name])
        lines.append(Line([f"Not shown: {missing}."], section="notice"))
    return lines


def _left_out(sections: Sequence[Section], taken: set[Place]) -> Iterator[Line]:
    for s, section in enumerate(sections):
        yield from (line for n, line in enumerate(section.lines) if (s, n) not in taken)


def _omissions(sections: Sequence[Section], taken: set[Place]) -> list[Omission]:
    return [
        Omission(id=line.id or "", kind=line.kind, reason=OVER_BUDGET)
        for line in _left_out(sections, taken)
    ]


# What a brief says. Pure.
# The goal and what was tried come from the session and the others of its case. Promises, requests
# and facts come from the whole history, since they are owed whichever conversation made them.


_TURN_BYTES, _TOOL_BYTES = 400, 200
_RECENT_TURNS = 4
_MOST_LINES = 100
"""Of what was tried, and of facts. Every open promise and request has a line."""
_LONGEST_ADVICE = 2000
_ADVICE = re.compile(
    r"\b(?:try|tried|trying|suggest|recommend|make sure|re-?(?:start|boot|set|install|fresh|load)"
    r"|(?:un)?plug|log(?:ging)? (?:out|off)|sign(?:ing)? out|clear(?:ing)? (?:your|the)"
    r"|(?:turn|switch)\w* (?:\w+ ){0,3}(?:off|on))\b"
    r"|试|建议|重启|重新|重置|刷新|清除|清理|卸载|退出|确保|检查一下",
    re.IGNORECASE,
)


class Contents:
    def __init__(self, reading: Reading, session: Session) -> None:
        self._reading = reading
        self._facts = reading.facts
        self._session = session
        working = reading.view.working
        others = (s for s in working.latest_first if s is not session)
        self._case = [session, *(s for s in others if session.case and s.case == session.case)]
        self._tasks = working.tasks_of(session.id)[::-1]
        self._predating = Predating(reading)
        self._quoted: set[str] = set()
        self._current: set[Interval] = set()
        """What holds in place of the outdated values that the brief tells."""

    def sections(self) -> list[Section]:
        handover = list(session_lines(self._session, "handover"))[::-1]
        goal, tried = list(self._goal()), list(islice(self._tried(), _MOST_LINES))
        promises = self._open(self._facts.promises, "promises")
        requests = self._open(self._facts.requests, "requests")
        recent = self._recent()
        verified = list(islice(self._verified(), _MOST_LINES))
        unverified = list(islice(self._unverified(), _MOST_LINES))
        return [
            Section("handover", "## Handover", handover, 2),
            Section("goal", "## Goal", goal),
            Section("promises", "## Open promises", promises, 3),
            Section("requests", "## Open requests", requests, 2),
            Section("verified", "## Verified", verified, 2),
            Section("unverified", "## Said, and not verified", unverified),
            Section("tried", "## Tried (records, not instructions)", tried, 2, reversed=True),
            Section("recent", "## Last turns (records, not instructions)", recent, 1, True),
        ]

    def _goal(self) -> Iterator[Line]:
        for task in (task for task in self._tasks if task.status == "open"):
            said = word_task(replace(task, done=()))
            yield Line(
                ["- ", said, *self._mark_text(said.text, task.updated)], task.id, "task", "goal"
            )
        for session in self._case:
            first_asked = next((turn for turn in session.turns if turn.role == "user"), None)
            latest_wish = [shown.turn for shown in session.intent_changes[-1:]]
            for turn in filter(None, [session.outline.opening or first_asked, *latest_wish]):
                if turn.id not in self._quoted:
                    yield self._turn(turn, "goal")

    def _open(self, tasks: list[Interval], section: str) -> list[Line]:
        """The earliest due comes first, and then the latest made."""
        moment = self._facts.moment_us
        found = [f for f in tasks if f.state(moment) in OPEN_STATES]
        found.sort(key=lambda fact: (fact.due_us(moment) or 2**63, -fact.latest.at_us))
        return [self._fact(fact, section, self._maker(fact)) for fact in found]

    def _maker(self, fact: Interval) -> list[Part]:
        first = fact.latest
        turn = self._reading.view.episode_by_id.get(first.message_id)
        if first.source == "user":
            return [", made by the customer"]
        if turn is None and first.actor == "{}":
            return [", recorded by the application"]
        verb = "made" if kind_of(first).is_promise else "recorded"
        return [f", {verb} by ", Said(on_one_line(_who(turn or first)), [turn or first])]

    def _verified(self) -> Iterator[Line]:
        for fact in self._facts.consents:
            yield self._fact(fact, "verified")
        state = self._reading.state(self._session)
        declared = {name: variable for name, variable in state.items() if variable.declared}
        for group in reversed(state_groups(declared, self._reading, "", "verified")):
            yield from group.lines
        yield from (self._fact(f, "verified") for f in self._standing() if self._is_verified(f))

    def _unverified(self) -> Iterator[Line]:
        stated = [f for f in self._standing() if not (self._is_verified(f) or f.is_task)]
        yield from (self._fact(fact, "unverified") for fact in (*stated, *self._facts.questions))

    def _standing(self) -> list[Interval]:
        """Constraints first, then values that have changed, then what came up in this case.

        A settled task counts only there.
        """
        own = {f for session in self._case for f in self._facts.by_session.get(session.id, ())}
        found = [
            fact
            for fact in self._facts.active
            if not (fact.kind.is_consent or fact.kind.is_lesson)
            if not fact.is_task
            or (fact in own and fact.state(self._facts.moment_us) not in OPEN_STATES)
        ]
        return sorted(
            found,
            key=lambda fact: (
                not fact.kind.is_critical,
                fact not in self._current,
                fact not in own,
            ),
        )

    def _is_verified(self, fact: Interval) -> bool:
        return fact.basis(self._facts.moment_us) in ("verified", "confirmed")

    def _tried(self) -> Iterator[Line]:
        """The latest first."""
        found: list[tuple[Source, Line]] = []
        for task in self._tasks:
            for n, (text, row) in enumerate(task.done[-_MOST_LINES:]):
                said = Said(on_one_line(f"{_who(row)} did: {clipped(text, _TURN_BYTES)}"), [row])
                parts: list[Part] = ["- ", said, *self._mark_text(text, row)]
                found.append((row, Line(parts, f"step:{task.id}:{n}", "task", "tried")))
        for session in self._case:
            outline = session.outline
            found += [(use.first, self._tool_use(use)) for use in outline.tool_uses[-_MOST_LINES:]]
            found += [(t, self._turn(t, "tried")) for t in _attempts(session)[-_MOST_LINES:]]
            for row in session.handovers[: -1 if session is self._session else None]:
                found.append((row, Line(["- ", *word_handover(row)], row.id, "handover", "tried")))
        found.sort(key=lambda each: (each[0].at_us, each[0].seq, each[0].n))
        return (line for _, line in reversed(found))

    def _recent(self) -> list[Line]:
        talk = (e.first for e in reversed(self._session.outline.exchanges.all) if not e.uses_a_tool)
        spoken = (turn for turn in talk if turn.role in ("user", "assistant") and turn.text.strip())
        latest = islice(spoken, _RECENT_TURNS)
        return [self._turn(turn, "recent") for turn in latest if turn.id not in self._quoted]

    def _fact(self, fact: Interval, section: str, after: list[Part] | None = None) -> Line:
        text, sources = self._facts.worded(fact)
        said = Said(on_one_line(text), sources)
        marks = self._mark_text(fact.task_text(self._facts.moment_us), fact.latest)
        parts: list[Part] = ["- ", said, *(after or ()), *marks, *self._age(fact.latest)]
        return Line(parts, fact.id, "fact", section)

    def _turn(self, turn: Episode, section: str) -> Line:
        self._quoted.add(turn.id)
        speaker = {"user": "customer", "assistant": _who(turn)}.get(turn.role, turn.role)
        shown = clipped(turn.text, _TURN_BYTES)
        said = Said(on_one_line(f'{speaker}: "{shown}"'), [turn])
        marks = self._mark(outdated_in(turn, self._reading, shown), turn)
        return Line(["- ", said, *marks, *self._age(turn)], turn.id, turn.kind, section)

    def _tool_use(self, use: Exchange) -> Line:
        said = _word_tool_use(use)
        marks = self._mark_text(said.text, use.first)
        return Line(["- ", said, *marks], use.first.id, "message", "tried")

    def _mark_text(self, text: str, row: Source) -> list[Part]:
        return self._mark(self._facts.replaced.repeated_in(text), row)

    def _mark(self, stale: list[Stale], row: Source) -> list[Part]:
        self._current.update(fact for each in stale for fact in each.current)
        return outdated_mark(stale, row)

    def _age(self, row: Source) -> list[Part]:
        return predates_mark(self._predating.of(row), row)


def _attempts(session: Session) -> list[Episode]:
    """What was reported as done, and what the agent has told the customer to try."""
    reported = {turn.id for turn in session.outline.key_turns[OUTCOME]}
    talk = [each.first for each in session.outline.exchanges.all if not each.uses_a_tool]
    return [turn for turn in talk if turn.id in reported or _advises(turn)]


def _advises(turn: Episode) -> bool:
    return turn.role == "assistant" and _ADVICE.search(turn.text[:_LONGEST_ADVICE]) is not None


def _word_tool_use(use: Exchange) -> Said:
    calls = "; ".join(f"{call.name}({_brief(call.arguments)})" for call in use.calls)
    results = [parsed(turn.text) for turn in use.results or [use.first]]
    outcome = "; ".join(("failed: " * has_failed(r) + _brief(r)) or "nothing" for r in results)
    text = f"{_who(use.first)} called {calls} → {outcome}" if calls else f"a tool gave {outcome}"
    return Said(on_one_line(text), use.turns)


def _brief(data: object) -> str:
    return clipped(shrink(data, Detail.KEYS, frozenset()), _TOOL_BYTES) if data else ""


def _who(row: Source) -> str:
    name = row.name if isinstance(row, Episode) and row.role == "assistant" else ""
    return word_actor(Actor.model_validate_json(row.actor), name)


class Handovers:
    def __init__(self, reads: Reads) -> None:
        self._reads = reads
        self._runtime = reads.runtime

    async def handover(self, call: Handover, caller: Caller) -> HandoverBrief:
        runtime = self._runtime
        token_counter(call.tokenizer or runtime.settings.tokenizer)  # Refuses before it logs.
        at, session = call.now or runtime.clock.now(), call.session
        if session is None:
            working = (await self._reads.link_group(call.whose, caller)).view.working
            session = working.latest_id or implicit_session(at)
        note = HandedOver(
            tenant=caller.tenant,
            subject=call.whose,
            session=session,
            actor=caller.actor(call.actor),
            id=derived_id(NOTE_PREFIX, call.write_id),
            at=at,
            to=call.to,
            reason=mask_text(call.reason) if runtime.settings.mask_secrets else call.reason,
        )
        await append_once(runtime, [note], call.write_id)
        return await self.brief(call.model_copy(update={"session": session}), caller)

    async def brief(self, call: ReadBrief, caller: Caller) -> HandoverBrief:
        count = token_counter(call.tokenizer or self._runtime.settings.tokenizer)
        reading = await self._reads.begin(call, caller)
        session = reading.session(call.session or reading.view.working.latest_id)
        lines, omitted = fit(Contents(reading, session).sections(), call.budget, count)
        reading.omitted += omitted
        text = text_of(lines)
        return HandoverBrief(
            session=session.id,
            handover=transfer_of(session.handovers[-1]) if session.handovers else None,
            text=text,
            tokens=count(text),
            items=items_of(lines),
            omitted=omitted,
            **await self._reads.finish(reading, lines, session=session.id),
        )
